import cv2
import numpy as np

from benchmarks.inputs import uniform
from benchmarks.workload import Workload


def build() -> Workload:
    source, turned = uniform((1080, 1920)), np.zeros((1920, 1080), np.float32)
    return Workload(lambda: cv2.rotate(source, cv2.ROTATE_90_COUNTERCLOCKWISE, turned), lambda: turned)
