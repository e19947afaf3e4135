site_name: taichi_go
site_dir: build/site
theme: readthedocs
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            docstring_options: { warn_missing_types: false, warn_unknown_params: false }
            filters: ["!^_"]
            heading_level: 3
            inherited_members: true
            merge_init_into_class: true
            show_root_toc_entry: false
            show_source: false
nav:
  - index.md
  - installing.md
  - Tutorial:
      - tutorial/first-kernel.md
      - tutorial/simulation.md
      - tutorial/speed.md
      - tutorial/nan.md
      - tutorial/gradients.md
      - from-taichi.md
      - from-numba.md
  - The language:
      - language.md
      - numpy.md
      - layouts.md
      - autodiff.md
      - math.md
  - Using it:
      - launching.md
      - performance.md
      - debugging.md
      - editors.md
      - solvers.md
      - visuals.md
      - interop.md
      - graphs.md
      - export.md
  - Reference:
      - options.md
      - api.md
      - safety.md
      - differences.md
      - benchmarks.md
  - Inside:
      - architecture.md
      - contributing.md
