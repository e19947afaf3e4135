// Hand-vectorised versions of four workloads, for one thread: the most that SIMD can be expected to give.

struct Point {
    float x, y, z;
};

static inline float length(float a, float b) { return sqrt(a * a + b * b); }

static inline float length(Point p, uniform float softening) {
    return sqrt(p.x * p.x + p.y * p.y + p.z * p.z + softening);
}

export void julia(uniform float shade[], uniform int width, uniform int height, uniform float seedReal,
                  uniform float seedImaginary) {
    const uniform float pixel = 2.0f / height;
    foreach (x = 0 ... width, y = 0 ... height) {
        float real = (x - width / 2) * pixel;
        float imaginary = (y - height / 2) * pixel;
        int count;
        for (count = 0; and(count < 50, length(real, imaginary) < 20); ++count) {
            const float squared = real * real - imaginary * imaginary;
            imaginary = 2 * real * imaginary + seedImaginary;
            real = squared + seedReal;
        }
        shade[x * height + y] = count * (1.0f / 50);
    }
}

static inline float clearance(Point p) {
    const float ball = sqrt(p.x * p.x + p.y * p.y + p.z * p.z) - 1;
    const float ring = length(length(p.x, p.z) - 1.4f, p.y) - 0.2f;
    return min(ball, min(ring, p.y + 1));
}

export void sphere_tracer(uniform float depth[], uniform int size) {
    const uniform float pixel = 1.0f / size;
    foreach (x = 0 ... size, y = 0 ... size) {
        const Point aim = {x * pixel - 0.5f, y * pixel - 0.5f, 0};
        const float ahead = 1 / length(aim, 1);
        const Point ray = {aim.x * ahead, aim.y * ahead, ahead};
        float travelled = 0;
        for (uniform int stride = 0; stride < 64; ++stride) {
            const Point at = {ray.x * travelled, ray.y * travelled, ray.z * travelled - 3};
            const float gap = clearance(at);
            if (or(gap < 1e-3f, travelled > 20))
                break;
            travelled += gap;
        }
        depth[x * size + y] = travelled;
    }
}

export void n_body(const uniform Point position[], uniform Point acceleration[], uniform int bodies) {
    foreach (body = 0 ... bodies) {
        const Point here = position[body];
        Point pull = {0, 0, 0};
        for (uniform int other = 0; other < bodies; ++other) {
            const Point apart = {position[other].x - here.x, position[other].y - here.y, position[other].z - here.z};
            const float distance = length(apart, 1e-3f);
            const float strength = 1 / (distance * distance * distance);
            pull.x += apart.x * strength;
            pull.y += apart.y * strength;
            pull.z += apart.z * strength;
        }
        acceleration[body] = pull;
    }
}

export void elementary(const uniform float time[], uniform float signal[], uniform int count) {
    foreach (i = 0 ... count) {
        const float t = time[i];
        signal[i] = log(1 + t) + sin(3 * t) * exp(-t);
    }
}
