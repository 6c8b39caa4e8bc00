"""The robot's size, sensors and limits. guest/control.py states the same figures to the model."""

import math

RADIUS = 0.27  # m; with the wheels, as on PAL's TIAGo
WHEEL_RADIUS = 0.0985
WHEEL_TRACK = 0.4044
MAX_LINEAR = 0.7  # m/s
MAX_ANGULAR = 1.5  # rad/s
RATE = 10  # commands a second

RANGE = 15.0  # m; the room's diagonal, so every ray meets something
LIDAR_HEIGHT = 0.2
LIDAR_RAYS = 121
LIDAR_SWEEP = math.radians(240)

CAMERA_HEIGHT = 1.1
CAMERA_TILT = math.radians(15)
FIELD_OF_VIEW = 60  # degrees across
ROWS, COLUMNS = 24, 32
FINER = 2  # times as many of each, where the camera gives colours
SHADE = 0.7  # of its colour, on the darkest side of a thing

MODULES = (
    "abc",
    "bisect",
    "cmath",
    "collections",
    "copy",
    "dataclasses",
    "datetime",
    "enum",
    "functools",
    "heapq",
    "itertools",
    "json",
    "logging",
    "math",
    "operator",
    "queue",
    "random",
    "re",
    "statistics",
    "time",
    "types",
    "typing",
)
