"""The hard form's shallow guess: it keeps a wall on its right until it sees the target."""

import math

from control import Sensors, Twist, Vector3  # type: ignore[import-not-found]

TARGET, RADIUS = "", 1.0
BERTH, REACH = 0.42, 0.45  # m; it aims at a point that is REACH away and BERTH from all things
STEP = math.radians(2)  # between the lidar's rays, of which number 60 points ahead


class Follower:
    def __init__(self) -> None:
        self.following = self.arrived = False

    def step(self, sensors: Sensors) -> Twist:
        ranges = sensors.scan.ranges
        barred: set[int] = set()
        for ray, far in enumerate(ranges):
            if far < REACH + BERTH:
                cosine = (REACH**2 + far**2 - BERTH**2) / (2 * REACH * far)
                half = round(math.acos(min(1, cosine)) / STEP)
                barred.update(range(ray - half, ray + half + 1))
        self.following |= 60 in barred
        way = min(barred, default=0) if self.following else 60
        while way in barred:
            way += 1
        for seen in sensors.detections:
            if seen.label == TARGET:
                self.arrived |= seen.distance < RADIUS
                if (ray := 60 + round(seen.bearing / STEP)) not in barred:
                    way, self.following = ray, False
        if self.arrived:
            return Twist()
        error = (way - 60) * STEP
        return Twist(
            Vector3(x=0.7 * max(0.0, min(1.0, 1.5 - 1.3 * abs(error)))), Vector3(z=3 * error)
        )


move_robot = Follower().step
