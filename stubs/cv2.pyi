# OpenCV's own annotations return "integers or floats" from every function, so that bytes and floats would mix unseen.
# These say which functions give back the element type that they were given. All other names are untyped.
# ruff: noqa: N802, N816
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

_Element = TypeVar("_Element", bound=np.generic)

class _KeepsType(Protocol):
    def __call__(self, source: NDArray[_Element], /, *args: Any, **options: Any) -> NDArray[_Element]: ...

add: _KeepsType
addWeighted: _KeepsType
blur: _KeepsType
boxFilter: _KeepsType
copyMakeBorder: _KeepsType
cvtColor: _KeepsType
dilate: _KeepsType
erode: _KeepsType
GaussianBlur: _KeepsType
max: _KeepsType
medianBlur: _KeepsType
min: _KeepsType
morphologyEx: _KeepsType
multiply: _KeepsType
pow: _KeepsType
putText: _KeepsType
remap: _KeepsType
resize: _KeepsType
scaleAdd: _KeepsType
subtract: _KeepsType
transform: _KeepsType
warpAffine: _KeepsType
warpPerspective: _KeepsType

def LUT(source: NDArray[np.integer[Any]], table: NDArray[_Element], /, **options: Any) -> NDArray[_Element]: ...
def threshold(source: NDArray[_Element], /, *args: Any, **options: Any) -> tuple[float, NDArray[_Element]]: ...
def imencode(suffix: str, pixels: NDArray[Any], options: Any = ..., /) -> tuple[bool, NDArray[np.uint8]]: ...
def contourArea(contour: NDArray[Any], /) -> float: ...
def getPerspectiveTransform(source: NDArray[Any], target: NDArray[Any], /) -> NDArray[np.floating[Any]]: ...
def __getattr__(name: str) -> Any: ...
