import cv2
import numpy as np

from benchmarks.inputs import uniform
from benchmarks.workload import Workload


def build() -> Workload:
    source, weights, out = uniform((720, 1280), -1, 1, 0), uniform((5, 5), -1, 1, 1), np.zeros((720, 1280), np.float32)
    return Workload(lambda: cv2.filter2D(source, -1, weights, out, borderType=cv2.BORDER_REPLICATE), lambda: out)
