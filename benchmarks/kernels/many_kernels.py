"""One frame of a toy studio with 52 kernels: smoke, jelly, cloth, a flock and a picture. The data is small, so that
the first frame costs what it takes to get the kernels ready."""

import taichi as ti

from benchmarks.workload import Workload

N, POINTS, DT = 32, 256, 1e-3
vec2, vec3 = ti.math.vec2, ti.math.vec3


@ti.func
def cell(grid: ti.template(), i, j):
    return grid[ti.math.clamp(i, 0, grid.shape[0] - 1), ti.math.clamp(j, 0, grid.shape[1] - 1)]


@ti.func
def sample(grid: ti.template(), at):
    low = ti.floor(at, ti.i32)
    part = at - low
    near = ti.math.mix(cell(grid, low.x, low.y), cell(grid, low.x, low.y + 1), part.y)
    far = ti.math.mix(cell(grid, low.x + 1, low.y), cell(grid, low.x + 1, low.y + 1), part.y)
    return ti.math.mix(near, far, part.x)


@ti.func
def around(grid: ti.template(), i, j):
    return cell(grid, i - 1, j) + cell(grid, i + 1, j) + cell(grid, i, j - 1) + cell(grid, i, j + 1)


@ti.func
def slope(grid: ti.template(), i, j):
    return 0.5 * vec2(cell(grid, i + 1, j) - cell(grid, i - 1, j), cell(grid, i, j + 1) - cell(grid, i, j - 1))


@ti.func
def scattered(k):
    return ti.math.fract(vec2(0.7548777, 0.5698403) * (k + 0.5))


def grids(count, components=0, size=N):
    shape = (size, size)
    return [ti.Vector.field(components, float, shape) if components else ti.field(float, shape) for _ in range(count)]


@ti.data_oriented
class Smoke:
    def __init__(self):
        self.wind, self.next_wind = grids(2, 2)
        self.dye, self.next_dye, self.heat, self.curl = grids(4)
        self.pressure, self.residual, self.guess, self.search, self.product = grids(5)
        self.coarse_residual, self.coarse_guess = grids(2, size=N // 2)

    @ti.kernel
    def start(self):
        for i, j in self.wind:
            self.wind[i, j] = vec2(ti.sin(0.3 * j), ti.cos(0.2 * i))
            self.dye[i, j], self.heat[i, j], self.pressure[i, j] = 0, 0, 0

    @ti.kernel
    def emit(self, at: vec2, radius: float):
        for i, j in self.dye:
            puff = ti.exp(-(vec2(i, j) - at).norm_sqr() / radius**2)
            self.dye[i, j] += puff
            self.heat[i, j] += 2 * puff

    @ti.kernel
    def carry_wind(self):
        for i, j in self.wind:
            here = vec2(i, j)
            self.next_wind[i, j] = sample(self.wind, here - sample(self.wind, here - 0.5 * self.wind[i, j]))

    @ti.kernel
    def carry_dye(self):
        for i, j in self.dye:
            self.next_dye[i, j] = 0.99 * sample(self.dye, vec2(i, j) - self.wind[i, j])

    @ti.kernel
    def commit(self):
        for at in ti.grouped(self.wind):
            self.wind[at] = self.next_wind[at] + vec2(0, 0.1 * self.heat[at] - 0.02 * self.dye[at])
            self.dye[at] = self.next_dye[at]

    @ti.kernel
    def find_curl(self):
        for i, j in self.curl:
            across = cell(self.wind, i + 1, j).y - cell(self.wind, i - 1, j).y
            self.curl[i, j] = 0.5 * (across - cell(self.wind, i, j + 1).x + cell(self.wind, i, j - 1).x)

    @ti.kernel
    def confine(self, strength: float):
        for i, j in self.wind:
            towards = slope(self.curl, i, j).normalized(1e-2)
            self.wind[i, j] += strength * self.curl[i, j] * vec2(towards.y, -towards.x)

    @ti.kernel
    def close_walls(self):
        for i, j in self.wind:
            if i == 0 or i == N - 1:
                self.wind[i, j].x = 0
            if j == 0 or j == N - 1:
                self.wind[i, j].y = 0

    @ti.kernel
    def find_divergence(self):
        for i, j in self.residual:
            across = cell(self.wind, i + 1, j).x - cell(self.wind, i - 1, j).x
            self.residual[i, j] = -0.5 * (across + cell(self.wind, i, j + 1).y - cell(self.wind, i, j - 1).y)
            self.guess[i, j] = 0

    @ti.kernel
    def smooth(self, guess: ti.template(), residual: ti.template(), colour: int):
        for i, j in guess:
            if (i + j) % 2 == colour:
                guess[i, j] = (residual[i, j] + around(guess, i, j)) / 4.1

    @ti.kernel
    def restrict(self):
        for i, j in self.coarse_residual:
            self.coarse_residual[i, j], self.coarse_guess[i, j] = 0, 0
        for i, j in self.residual:
            left = self.residual[i, j] - 4.1 * self.guess[i, j] + around(self.guess, i, j)
            self.coarse_residual[i // 2, j // 2] += 0.5 * left

    @ti.kernel
    def prolong(self):
        for i, j in self.guess:
            self.search[i, j] = self.guess[i, j] + self.coarse_guess[i // 2, j // 2]

    @ti.kernel
    def multiply(self):
        for i, j in self.product:
            self.product[i, j] = 4.1 * self.search[i, j] - around(self.search, i, j)

    @ti.kernel
    def step_length(self) -> float:
        above, below = 0.0, 1e-9
        for at in ti.grouped(self.search):
            above += self.residual[at] * self.search[at]
            below += self.product[at] * self.search[at]
        return above / below

    @ti.kernel
    def descend(self, length: float):
        for at in ti.grouped(self.search):
            self.pressure[at] += length * self.search[at]
            self.residual[at] -= length * self.product[at]

    @ti.kernel
    def project(self):
        for i, j in self.wind:
            self.wind[i, j] -= slope(self.pressure, i, j)

    @ti.kernel
    def top_speed(self) -> float:
        top = 0.0
        for at in ti.grouped(self.wind):
            ti.atomic_max(top, self.wind[at].norm())
        return top

    def frame(self):
        self.start(), self.emit(vec2(16, 8), 4), self.carry_wind(), self.carry_dye(), self.commit()
        self.find_curl(), self.confine(0.2), self.close_walls(), self.find_divergence()
        self.smooth(self.guess, self.residual, 0), self.smooth(self.guess, self.residual, 1), self.restrict()
        self.smooth(self.coarse_guess, self.coarse_residual, 0), self.prolong(), self.multiply()
        self.descend(self.step_length()), self.project()
        return self.top_speed()


@ti.data_oriented
class Jelly:
    def __init__(self):
        self.x, self.v = (ti.Vector.field(2, float, POINTS) for _ in range(2))
        self.affine, self.strain, self.stress = (ti.Matrix.field(2, 2, float, POINTS) for _ in range(3))
        (self.momentum,), (self.mass,) = grids(1, 2), grids(1)

    @ti.func
    def weights(self, p):
        base = int(self.x[p] * N - 0.5)
        f = self.x[p] * N - base
        return base, f, [0.5 * (1.5 - f) ** 2, 0.75 - (f - 1) ** 2, 0.5 * (f - 0.5) ** 2]

    @ti.kernel
    def start(self):
        for p in self.x:
            self.x[p], self.v[p] = 0.3 + 0.3 * scattered(p), vec2(0.5, -1)
            self.strain[p], self.affine[p] = ti.Matrix([[1.05, 0.1], [0, 0.9]]), ti.Matrix.zero(float, 2, 2)

    @ti.kernel
    def clear(self):
        for at in ti.grouped(self.mass):
            self.momentum[at], self.mass[at] = vec2(0), 0

    @ti.kernel
    def deform(self):
        for p in self.x:
            self.strain[p] = (ti.Matrix.identity(float, 2) + DT * self.affine[p]) @ self.strain[p]

    @ti.kernel
    def find_stress(self, shear: float, bulk: float):
        for p in self.x:
            strain, volume = self.strain[p], self.strain[p].determinant()
            shape = strain @ strain.transpose() - ti.Matrix.identity(float, 2)
            self.stress[p] = shear * shape + bulk * ti.log(volume) * ti.Matrix.identity(float, 2)

    @ti.kernel
    def to_grid(self):
        for p in self.x:
            base, f, w = self.weights(p)
            push = self.affine[p] - DT * 4 * N * N * self.stress[p]
            for i, j in ti.static(ti.ndrange(3, 3)):
                weight, node = w[i].x * w[j].y, base + ti.Vector([i, j])
                self.momentum[node] += weight * (self.v[p] + push @ ((vec2(i, j) - f) / N))
                self.mass[node] += weight

    @ti.kernel
    def fall(self):
        for i, j in self.mass:
            if self.mass[i, j] > 0:
                self.momentum[i, j] = self.momentum[i, j] / self.mass[i, j] - vec2(0, 9.8 * DT)

    @ti.kernel
    def collide(self, centre: vec2, radius: float):
        for i, j in self.mass:
            away = vec2(i, j) / N - centre
            if away.norm() < radius:
                normal = away.normalized(1e-6)
                self.momentum[i, j] -= normal * min(0, normal.dot(self.momentum[i, j]))

    @ti.kernel
    def from_grid(self):
        for p in self.x:
            base, f, w = self.weights(p)
            v, affine = vec2(0), ti.Matrix.zero(float, 2, 2)
            for i, j in ti.static(ti.ndrange(3, 3)):
                share = w[i].x * w[j].y * self.momentum[base + ti.Vector([i, j])]
                v += share
                affine += 4 * N * share.outer_product(vec2(i, j) - f)
            self.v[p], self.affine[p] = v, affine
            self.x[p] += DT * v

    @ti.kernel
    def energy(self) -> float:
        total = 0.0
        for p in self.x:
            total += 0.5 * self.v[p].norm_sqr() + 9.8 * self.x[p].y
        return total

    def frame(self):
        self.start(), self.clear(), self.deform(), self.find_stress(2, 3), self.to_grid(), self.fall()
        self.collide(vec2(0.41, 0.21), 0.15), self.from_grid()
        return self.energy()


@ti.data_oriented
class Cloth:
    def __init__(self):
        self.x, self.v, self.force, self.normal = grids(4, 3)

    @ti.kernel
    def start(self):
        for i, j in self.x:
            self.x[i, j], self.v[i, j] = vec3(i / N, 0.6 + 0.02 * ti.sin(i + 2.0 * j), j / N), vec3(0)

    @ti.kernel
    def pull(self, stiffness: float):
        for i, j in self.x:
            force = vec3(0, -9.8, 0)
            for di, dj in ti.static([(-1, 0), (1, 0), (0, -1), (0, 1), (-1, -1), (1, 1), (-1, 1), (1, -1)]):
                if 0 <= i + di < N and 0 <= j + dj < N:
                    gap = self.x[i + di, j + dj] - self.x[i, j]
                    force += stiffness * gap.normalized() * (gap.norm() * N / vec2(di, dj).norm() - 1)
            self.force[i, j] = force

    @ti.kernel
    def find_normals(self):
        for i, j in self.x:
            along, across = cell(self.x, i + 1, j) - cell(self.x, i - 1, j), cell(self.x, i, j + 1) - self.x[i, j]
            self.normal[i, j] = across.cross(along).normalized(1e-9)

    @ti.kernel
    def blow(self, gust: vec3):
        for at in ti.grouped(self.x):
            self.force[at] += self.normal[at] * self.normal[at].dot(gust - self.v[at])

    @ti.kernel
    def move(self, drag: float):
        for at in ti.grouped(self.x):
            self.v[at] = (self.v[at] + DT * self.force[at]) * ti.exp(-drag * DT)
            self.x[at] += DT * self.v[at]

    @ti.kernel
    def avoid_ball(self, centre: vec3, radius: float):
        for at in ti.grouped(self.x):
            away = self.x[at] - centre
            if away.norm() < radius:
                self.x[at] = centre + radius * away.normalized()

    @ti.kernel
    def pin(self):
        for k in range(2):
            self.x[k * (N - 1), 0], self.v[k * (N - 1), 0] = vec3(k, 0.6, 0), vec3(0)

    @ti.kernel
    def area(self) -> float:
        total = 0.0
        for i, j in ti.ndrange(N - 1, N - 1):
            total += (self.x[i + 1, j] - self.x[i, j]).cross(self.x[i, j + 1] - self.x[i, j]).norm()
        return total

    def frame(self):
        self.start(), self.pull(50), self.find_normals(), self.blow(vec3(1, 0, 2)), self.move(1)
        self.avoid_ball(vec3(0.5, 0.4, 0.5), 0.25), self.pin()
        return self.area()


@ti.data_oriented
class Flock:
    SIDE = 8

    def __init__(self):
        self.x, self.v, self.steering = (ti.Vector.field(2, float, POINTS) for _ in range(3))
        self.bin, self.order = (ti.field(int, POINTS) for _ in range(2))
        self.count, self.first = (ti.field(int, self.SIDE**2 + 1) for _ in range(2))

    @ti.kernel
    def start(self):
        for p in self.x:
            self.x[p], self.v[p] = scattered(p), vec2(ti.cos(float(p)), ti.sin(float(p)))
        for k in self.count:
            self.count[k] = 0

    @ti.kernel
    def tally(self):
        for p in self.x:
            at = int(self.x[p] * self.SIDE)
            self.bin[p] = at.x * self.SIDE + at.y
            self.count[self.bin[p]] += 1

    @ti.kernel
    def scan(self):
        ti.loop_config(serialize=True)
        for k in range(self.SIDE**2):
            self.first[k + 1] = self.first[k] + self.count[k]

    @ti.kernel
    def sort(self):
        for p in self.x:
            self.order[self.first[self.bin[p]] + ti.atomic_sub(self.count[self.bin[p]], 1) - 1] = p

    @ti.kernel
    def steer(self, sight: float):
        for p in self.x:
            steering, home = vec2(0), int(self.x[p] * self.SIDE)
            for di, dj in ti.ndrange((-1, 2), (-1, 2)):
                near = (home.x + di) % self.SIDE * self.SIDE + (home.y + dj) % self.SIDE
                for k in range(self.first[near], self.first[near + 1]):
                    q = self.order[k]
                    gap = self.x[q] - self.x[p]
                    steering += max(0, 1 - gap.norm() / sight) * (self.v[q] - self.v[p] - gap / sight)
            self.steering[p] = steering

    @ti.kernel
    def fly(self, top: float):
        for p in self.x:
            v = self.v[p] + 0.1 * self.steering[p]
            self.v[p] = v * min(1, top / v.norm())
            self.x[p] = ti.math.clamp(self.x[p] + DT * self.v[p], 0, 0.999)

    @ti.kernel
    def alignment(self) -> float:
        heading = vec2(0)
        for p in self.x:
            heading += self.v[p].normalized()
        return heading.norm()

    def frame(self):
        self.start(), self.tally(), self.scan(), self.sort(), self.steer(0.1), self.fly(0.8)
        return self.alignment()


@ti.data_oriented
class Picture:
    def __init__(self):
        self.colour, self.glow, self.blurred = grids(3, 3)
        self.histogram, self.pixels = ti.field(int, 64), ti.Vector.field(3, ti.u8, (N, N))

    @ti.func
    def brightness(self, i, j):
        return self.colour[i, j].dot(vec3(0.21, 0.72, 0.07))

    @ti.kernel
    def backdrop(self):
        for i, j in self.colour:
            ray, travelled = vec3(i / N - 0.5, j / N - 0.5, 1).normalized(), 0.0
            for _ in range(24):
                travelled += (ray * travelled - vec3(0, 0, 2)).norm() - 0.6
                travelled = min(travelled, 4)
            self.colour[i, j] = vec3(0.2, 0.3, 0.5) * ti.exp(-0.3 * travelled)

    @ti.kernel
    def fog(self, dye: ti.template()):
        for at in ti.grouped(dye):
            self.colour[at] = ti.math.mix(vec3(0.9), self.colour[at], ti.exp(-3 * dye[at]))

    @ti.kernel
    def splat(self, points: ti.template(), tint: vec3):
        for p in points:
            middle = points[p] * (N - 3) + 1
            for i, j in ti.ndrange(2, 2):
                at = int(middle) + ti.Vector([i, j])
                self.colour[at] += tint * (1 - abs(at.x - middle.x)) * (1 - abs(at.y - middle.y))

    @ti.kernel
    def shade(self, normal: ti.template(), light: vec3):
        for at in ti.grouped(normal):
            facing = max(0, normal[at].dot(light.normalized()))
            self.colour[at] += vec3(0.2, 0.05, 0.05) * facing + 0.1 * facing**16

    @ti.kernel
    def find_glow(self, threshold: float):
        for i, j in self.glow:
            self.glow[i, j] = self.colour[i, j] * ti.math.smoothstep(threshold, 1, self.brightness(i, j))

    @ti.kernel
    def blur_rows(self):
        for i, j in self.glow:
            total = vec3(0)
            for k, weight in ti.static(enumerate([1, 4, 6, 4, 1])):
                total += weight / 16 * cell(self.glow, i, j + k - 2)
            self.blurred[i, j] = total

    @ti.kernel
    def add_glow(self, reach: int):
        for i, j in self.glow:
            for k in range(-reach, reach + 1):
                self.colour[i, j] += cell(self.blurred, i + k, j) / (2 * reach + 1)

    @ti.kernel
    def meter(self) -> float:
        total = 0.0
        for i, j in self.colour:
            total += ti.log(1e-3 + self.brightness(i, j))
        return ti.exp(total / N**2)

    @ti.kernel
    def develop(self, exposure: float):
        for i, j in self.colour:
            lit = self.colour[i, j] * exposure * (1 - (vec2(i, j) / N - 0.5).norm_sqr())
            self.colour[i, j] = (lit / (1 + lit)) ** (1 / 2.2)

    @ti.kernel
    def count_tones(self):
        for k in self.histogram:
            self.histogram[k] = 0
        for i, j in self.colour:
            self.histogram[min(63, int(64 * self.brightness(i, j)))] += 1

    @ti.kernel
    def quantise(self):
        for i, j in self.colour:
            self.pixels[i, j] = ti.cast(ti.math.clamp(self.colour[i, j] * 255 + (i ^ j) % 4 / 4, 0, 255), ti.u8)

    def frame(self, smoke, jelly, cloth, flock):
        self.backdrop(), self.fog(smoke.dye), self.shade(cloth.normal, vec3(1, 2, 1))
        self.splat(jelly.x, vec3(0.1, 0.3, 0.1)), self.splat(flock.x, vec3(0.3, 0.2, 0))
        self.find_glow(0.4), self.blur_rows(), self.add_glow(2), self.develop(0.5 / self.meter())
        self.count_tones(), self.quantise()


def build() -> Workload:
    scenes, picture, figures = [Smoke(), Jelly(), Cloth(), Flock()], Picture(), []

    def step():
        figures[:] = [scene.frame() for scene in scenes]
        picture.frame(*scenes)

    return Workload(step, lambda: (*figures, picture.colour.to_numpy()))
