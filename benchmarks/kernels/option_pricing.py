"""Black-Scholes prices of calls and puts: straight-line code around `exp` and `log`."""

import taichi as ti

from benchmarks.inputs import uniform
from benchmarks.workload import Workload

OPTIONS = 1 << 20


@ti.func
def normal_cdf(x):
    # The three-term approximation of Abramowitz and Stegun.
    t = 1 / (1 + 0.33267 * abs(x))
    tail = 0.3989423 * ti.exp(-0.5 * x * x) * t * (0.4361836 + t * (-0.1201676 + t * 0.937298))
    return 1 - tail if x > 0 else tail


def build() -> Workload:
    spot, strike, years, call, put = (ti.field(ti.f32, shape=OPTIONS) for _ in range(5))

    @ti.kernel
    def price(rate: ti.f32, volatility: ti.f32):
        for i in spot:
            spread = volatility * ti.sqrt(years[i])
            upper = (ti.log(spot[i] / strike[i]) + (rate + 0.5 * volatility * volatility) * years[i]) / spread
            discounted = strike[i] * ti.exp(-rate * years[i])
            value = spot[i] * normal_cdf(upper) - discounted * normal_cdf(upper - spread)
            call[i] = value
            put[i] = value - spot[i] + discounted

    spot.from_numpy(uniform(OPTIONS, 20, 60, seed=1))
    strike.from_numpy(uniform(OPTIONS, 20, 60, seed=2))
    years.from_numpy(uniform(OPTIONS, 0.25, 5, seed=3))
    return Workload(lambda: price(0.02, 0.3), lambda: (call.to_numpy(), put.to_numpy()))
