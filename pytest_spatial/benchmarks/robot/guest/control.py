from dataclasses import dataclass, field
from typing import Any


@dataclass
class Vector3:
    x: float = 0.0
    y: float = 0.0
    z: float = 0.0


@dataclass
class Twist:
    # linear.x is m/s forwards, up to +-0.7. angular.z is rad/s to the left, up to +-1.5.
    linear: Vector3 = field(default_factory=Vector3)
    angular: Vector3 = field(default_factory=Vector3)


@dataclass
class Detection:
    label: str  # colour and kind, such as "blue chair"
    distance: float  # m along the floor, from the robot's centre to the object's
    bearing: float  # rad to the left of straight ahead


@dataclass
class Sensors:
    time: float  # s since the start
    # As in ROS 2: odom.pose.pose.position, odom.pose.pose.orientation, odom.twist.twist.
    odom: Any
    yaw: float  # odom's heading, -pi to pi
    # Lidar, 0.2 m high, so it sees only the legs of a table. scan.ranges holds 121 distances
    # in m, from right (-120 degrees) to left, at scan.angle_min + i * scan.angle_increment.
    scan: Any
    # The camera is 1.1 m high, tilted 15 degrees down, and sees 60 degrees across.
    depth: list[list[float]]  # m; 24 rows from the top, 32 columns from the left
    detections: list[Detection]  # the objects that the camera sees now, nearest first
