import cv2
import numpy as np

from benchmarks.inputs import photograph
from benchmarks.workload import Workload


def build() -> Workload:
    source, grown = photograph(720, 1280), np.zeros((720, 1280, 3), np.uint8)
    return Workload(lambda: cv2.dilate(source, np.ones((3, 3), np.uint8), grown), lambda: grown)
