"""A picture that a model is shown. It is known by its pixels, since encoders differ."""

import base64
import hashlib
import io
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

from pytest_spatial.core.errors import BadInput

# What all three providers take in a request of many pictures: 5 MB as base64, and 2,000 a side.
MOST_BYTES = 3_750_000
LONGEST_SIDE = 2000
_PIXELS_A_TOKEN = 750


@dataclass(frozen=True, init=False)
class Image:
    """A PNG file's bytes. Two are equal when their pixels are, however they were compressed."""

    png: bytes = field(repr=False, compare=False)
    digest: str
    width: int
    height: int

    def __init__(self, png: bytes) -> None:
        if not isinstance(png, bytes | bytearray | memoryview):
            raise TypeError(f"Image takes the bytes of a PNG file, not a {type(png).__name__}")
        self._hold(bytes(png), _decode(bytes(png)))

    @classmethod
    def from_pixels(cls, pixels: Any) -> Self:
        """From a Pillow image, or a numpy array of bytes: rows, columns and channels."""
        import PIL.Image

        picture = pixels if isinstance(pixels, PIL.Image.Image) else PIL.Image.fromarray(pixels)
        file, image = io.BytesIO(), cls.__new__(cls)
        check_sides(*picture.size)
        picture.save(file, "PNG")
        _check_bytes(file.tell())
        image._hold(file.getvalue(), picture)
        return image

    def _hold(self, png: bytes, picture: Any) -> None:
        deep = picture.mode.startswith("I")  # 16 bits of grey, which a conversion would clip
        pixels = picture.convert("I" if deep else "RGBA").tobytes()
        digest = hashlib.sha256(b"%d %d " % picture.size)
        digest.update(pixels)
        vars(self).update(
            png=png, digest=digest.hexdigest()[:32], width=picture.width, height=picture.height
        )

    def to_pillow(self) -> Any:
        return _decode(self.png)

    @cached_property
    def base64(self) -> str:
        return base64.b64encode(self.png).decode()

    @property
    def tokens(self) -> int:
        """An estimate, by Anthropic's rule. Other providers count within about twice that."""
        return -(-self.width * self.height // _PIXELS_A_TOKEN)


def _decode(png: bytes) -> Any:
    from PIL.PngImagePlugin import PngImageFile

    _check_bytes(len(png))
    try:
        picture = PngImageFile(io.BytesIO(png))  # this reads the header alone
        check_sides(*picture.size)
        picture.load()
    except BadInput:
        raise
    except (OSError, SyntaxError, ValueError) as error:
        raise BadInput(f"the picture is not a whole PNG file ({error}); save it as PNG") from None
    return picture


def _check_bytes(size: int) -> None:
    if size > MOST_BYTES:
        raise BadInput(f"the picture has more than {MOST_BYTES:,} bytes, which is the limit")


def check_sides(width: int, height: int) -> None:
    if max(width, height) > LONGEST_SIDE:
        raise BadInput(
            f"the picture is {width:,} by {height:,} pixels; the limit is {LONGEST_SIDE:,} a side"
        )
