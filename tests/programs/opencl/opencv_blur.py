"""Filters an image with OpenCV, which opens its loader by dlopen."""

import cv2
import numpy

image = cv2.UMat(numpy.arange(128 * 128 * 3, dtype=numpy.uint8).reshape(128, 128, 3))
gray = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
for _ in range(5):
    gray = cv2.add(cv2.blur(gray, (3, 3)), gray)
print(gray.get().sum())
