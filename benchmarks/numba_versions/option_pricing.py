import math

import numpy as np
from numba import prange

from benchmarks.inputs import uniform
from benchmarks.numba_versions import f32, parallel, serial
from benchmarks.workload import Workload

OPTIONS = 1 << 20


@serial
def normal_cdf(x: f32) -> f32:
    t = f32(1) / (f32(1) + f32(0.33267) * abs(x))
    series = t * (f32(0.4361836) + t * (f32(-0.1201676) + t * f32(0.937298)))
    tail = f32(0.3989423) * math.exp(f32(-0.5) * x * x) * series
    return f32(1) - tail if x > 0 else tail


@parallel
def price(
    spot: np.ndarray,
    strike: np.ndarray,
    years: np.ndarray,
    call: np.ndarray,
    put: np.ndarray,
    rate: f32,
    volatility: f32,
) -> None:
    for i in prange(OPTIONS):
        spread = volatility * math.sqrt(years[i])
        upper = (math.log(spot[i] / strike[i]) + (rate + f32(0.5) * volatility * volatility) * years[i]) / spread
        discounted = strike[i] * math.exp(-rate * years[i])
        value = spot[i] * normal_cdf(upper) - discounted * normal_cdf(upper - spread)
        call[i] = value
        put[i] = value - spot[i] + discounted


def build() -> Workload:
    spot, strike = uniform(OPTIONS, 20, 60, seed=1), uniform(OPTIONS, 20, 60, seed=2)
    years = uniform(OPTIONS, 0.25, 5, seed=3)
    call, put = np.zeros((2, OPTIONS), f32)
    return Workload(lambda: price(spot, strike, years, call, put, f32(0.02), f32(0.3)), lambda: (call, put))
