"""The robot in MuJoCo: its wheels, and sensors made of rays, which need no OpenGL."""

import math
from functools import cache
from typing import Any

import mujoco
import numpy as np

from pytest_spatial.benchmarks.robot.office import COLOURS, Office, Pose, distance
from pytest_spatial.benchmarks.robot.simulation import hardware as hw
from pytest_spatial.benchmarks.robot.simulation import world

Detection = tuple[str, float, float]  # label, distance, bearing

_WHEEL_CONTACTS = 2  # a sphere meets the floor at one point
_VISIBLE = np.array([group != world.ROBOT_GROUP for group in range(6)], np.uint8)
_HALF_WIDTH = math.tan(math.radians(hw.FIELD_OF_VIEW / 2))
_HALF_HEIGHT = _HALF_WIDTH * hw.ROWS / hw.COLUMNS
_COS, _SIN = math.cos(hw.CAMERA_TILT), math.sin(hw.CAMERA_TILT)
_CAMERA = np.array([[_COS, 0, -_SIN], [0, 1, 0], [_SIN, 0, _COS]])  # its forward, left and up


def _lidar_rays() -> Any:
    angles = np.linspace(-hw.LIDAR_SWEEP / 2, hw.LIDAR_SWEEP / 2, hw.LIDAR_RAYS)
    return np.column_stack([np.cos(angles), np.sin(angles), np.zeros_like(angles)])


@cache
def _pixel_rays(finer: int) -> Any:
    """Each is one unit long along the camera's axis, so a hit's parameter is its depth."""
    pixel = 2 * _HALF_WIDTH / hw.COLUMNS / finer
    rays = [
        (1, _HALF_WIDTH - (column + 0.5) * pixel, _HALF_HEIGHT - (row + 0.5) * pixel)
        for row in range(hw.ROWS * finer)
        for column in range(hw.COLUMNS * finer)
    ]
    return np.array(rays) @ _CAMERA


_LIDAR = _lidar_rays()
_LIGHT = np.array([0.85, hw.SHADE, 1])  # on a side that faces along x, y and z
_FLOOR, _WALLS, _CEILING = (120, 150, 160), (215, 200, 165), (200, 225, 250)


class Simulator:
    def __init__(self, office: Office, camera: bool = False) -> None:
        self._office, self._camera = office, camera
        self.image = ""  # of the last `sense`: bytes of red, green and blue, in hexadecimal
        self._model = mujoco.MjModel.from_xml_string(world.model_xml(office))
        self._data = mujoco.MjData(self._model)
        self._data.qpos[:4] = world.start_position(office)
        mujoco.mj_forward(self._model, self._data)
        # A bottle can fall between the depth pixels, so detection aims at the parts of objects.
        bodies = self._model.geom_bodyid
        parts = (bodies > 0) & (bodies <= len(office.objects))
        self._aims, self._owners = self._data.geom_xpos[parts], bodies[parts]
        things = [COLOURS[thing.name.split()[0]] for thing in office.objects]
        of_body = [_WALLS, *things, *[_WALLS] * self._model.nbody]
        # The floor is the first geom, and a ray that meets none has the number -1.
        self._colours = np.array([_FLOOR, *(of_body[body] for body in bodies[1:]), _CEILING])

    @property
    def pose(self) -> Pose:
        x, y, _, yaw = self._data.qpos[:4].tolist()
        return Pose(x, y, math.degrees(math.remainder(yaw, math.tau)))

    def drive(self, linear: float, angular: float) -> bool:
        """Holds the command for one period, and says whether the robot touched anything."""
        linear = max(-hw.MAX_LINEAR, min(hw.MAX_LINEAR, linear))
        turn = max(-hw.MAX_ANGULAR, min(hw.MAX_ANGULAR, angular)) * hw.WHEEL_TRACK / 2
        self._data.ctrl[:] = (linear - turn) / hw.WHEEL_RADIUS, (linear + turn) / hw.WHEEL_RADIUS
        touched = False
        for _ in range(world.STEPS):
            mujoco.mj_step(self._model, self._data)
            touched |= self._data.ncon > _WHEEL_CONTACTS
        return touched

    def sense(self) -> tuple[list[float], str, str, list[Detection]]:
        """Odometry, lidar, depth and detections, as guest/runtime.py unpacks them."""
        pose = self.pose
        yaw = math.radians(pose.heading)
        cos, sin = math.cos(yaw), math.sin(yaw)
        to_room = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
        vx, vy, _, turning = self._data.qvel[:4].tolist()
        eye = np.array([pose.x, pose.y, hw.CAMERA_HEIGHT])
        return (
            [round(value, 4) for value in (pose.x, pose.y, yaw, vx * cos + vy * sin, turning)],
            self._ranges(np.array([pose.x, pose.y, hw.LIDAR_HEIGHT]), _LIDAR @ to_room),
            self._look(eye, to_room)
            if self._camera
            else self._ranges(eye, _pixel_rays(1) @ to_room),
            self._detect(pose, eye, _CAMERA @ to_room),
        )

    def _detect(self, pose: Pose, eye: Any, axes: Any) -> list[Detection]:
        rays = self._aims - eye
        forward, left, up = axes @ rays.T
        framed = (abs(left) < forward * _HALF_WIDTH) & (abs(up) < forward * _HALF_HEIGHT)
        if not framed.any():
            return []
        owners, (hit, _) = self._owners[framed], self._cast(eye, rays[framed])
        bodies = set(owners[self._model.geom_bodyid[hit] == owners].tolist())
        seen = sorted(
            (distance(pose.point, thing.point), thing.name, pose.bearing(thing.point))
            for thing in (self._office.objects[body - 1] for body in bodies)
        )
        return [(name, round(far, 3), round(math.radians(side), 4)) for far, name, side in seen]

    def _ranges(self, origin: Any, rays: Any) -> str:
        return _packed(self._cast(origin, rays)[1])

    def _look(self, eye: Any, to_room: Any) -> str:
        """Gives the depths, and keeps the colours of the same rays."""
        rays = _pixel_rays(hw.FINER) @ to_room
        geoms, lengths = self._cast(eye, rays, normals := np.zeros(rays.size))
        light = np.where(geoms < 0, 1, _LIGHT[abs(normals.reshape(-1, 3)).argmax(axis=1)])
        self.image = (self._colours[geoms] * light[:, None]).round().astype("u1").tobytes().hex()
        return _packed(lengths)

    def _cast(self, origin: Any, rays: Any, normals: Any = None) -> tuple[Any, Any]:
        geoms, lengths = np.empty(len(rays), np.int32), np.empty(len(rays))
        mujoco.mj_multiRay(
            self._model,
            self._data,
            pnt=origin,
            vec=rays.ravel(),
            geomgroup=_VISIBLE,
            flg_static=True,
            bodyexclude=-1,
            geomid=geoms,
            dist=lengths,
            normal=normals,
            nray=len(rays),
            cutoff=2 * hw.RANGE,
        )
        return geoms, lengths


def _packed(lengths: Any) -> str:
    lengths[lengths < 0] = hw.RANGE
    return str(lengths.round(3).astype("<f8").tobytes().hex())
