version: "2"
linters:
  default: standard
