"""The marching cubes surface of a region (Lorensen and Cline), measured without building it."""

import numpy as np
from numba import njit

CORNERS = np.array([(0, 0, 0), (0, 0, 1), (0, 1, 1), (0, 1, 0), (1, 0, 0), (1, 0, 1), (1, 1, 1), (1, 1, 0)])
EDGES = np.array([(0, 1), (1, 2), (2, 3), (3, 0), (4, 5), (5, 6), (6, 7), (7, 4), (0, 4), (1, 5), (2, 6), (3, 7)])
# The classic case table, with the choice of diagonals that pyradiomics (see THIRD_PARTY_NOTICES.md) makes:
# another choice gives another area. Case c has bit k set if corner k is inside. Each hex digit is an edge, and each
# three are a triangle. Case 255 - c has the same triangles, facing the other way.
CASES = """
- 083 190 183198 12a 08312a 92a029 2832a8a98 b23 b2008b 190b23 b2119b98b 3a1ba3 a1008a8ba 9033b9ba9 98aba8 478
043473 190478 194147173 12a478 34730412a 92a902478 2a9297273479 478b23 b47b24204 190478b23 47b94bb29192 3a1ba3478
ba114b10447b 4789033b9ba9 47b4b99ba 954 954083 054015 854835315 12a954 08312a954 2a5542240 2a5325354834 954b23
b2008b954 054015b23 215258b28548 3a1ba3954 549a1008a8ba 54050ba5bb03 548a58ba8 789579 309539357 780017715 157173
78957912a 12a309395357 0288258572a5 2a5253357 579789b23 579972209b27 b23018178157 21b17b157 7895793a1ba3
5705097b0a10ba0 ba003ba50078570 ba557b 65a 08365a 19065a 18319865a 165126 165126083 965906026 598582526832 b2365a
b2008b65a 190b2365a b2119b98b65a 63b653513 08b0b50515b6 63b036065059 65969bb98 47865a 04347365a 19047865a
19414717365a 478165126 043473165126 478965906026 739479329596269 b2347865a b47b2420465a 190b2347865a 47b94bb2919265a
47863b653513 51b5b610b47b04b 47863b036065059 65969b4797b9 a4964a a4964a083 01aa60640 18316886461a 149124264
149124264083 024426 832824426 b23a4964a b2008ba4964a b2301aa60640 64161a148b2118b 964369139b63 18b081b61149641
63b036640 86468b 67a78a89a 67a0a709a073 67a1a7178018 67a1a7173 126168189678 269129679309739 078706602 273267
b2367a78a89a 207b2709767a9a7 67a1a7178018b23 b2117ba61167 896678169b63136 09167b 07870603bb60 67b
"""
_EDGE_LISTS = [[int(edge, 16) for edge in case.strip("-")] for case in CASES.split()]
_CASE_OF_TRIANGLE = np.repeat(np.arange(128), [len(edges) // 3 for edges in _EDGE_LISTS])
_TRIANGLES = CORNERS[EDGES].mean(axis=1)[[edge for edges in _EDGE_LISTS for edge in edges]].reshape(-1, 3, 3)
_NORMALS = np.cross(_TRIANGLES[:, 1] - _TRIANGLES[:, 0], _TRIANGLES[:, 2] - _TRIANGLES[:, 0])


def area_and_volume(padded: np.ndarray, spacing: np.ndarray) -> tuple[float, float]:
    """A triangle with normal n = (b - a) x (c - a) has area |n| / 2, and adds a . n / 6 to the volume."""
    tally = _tally_cubes(padded.view(np.uint8))
    facing_out, facing_in = tally[_CASE_OF_TRIANGLE], tally[255 - _CASE_OF_TRIANGLE]
    areas = np.linalg.norm(_NORMALS * spacing.prod() / spacing, axis=1) / 2
    net = facing_out - facing_in
    volume = ((net[:, :1] * _TRIANGLES[:, 0] + net[:, 1:]) * _NORMALS).sum() / 6
    return float(areas @ (facing_out + facing_in)[:, 0]), float(volume * spacing.prod())


@njit(cache=True)
def _tally_cubes(padded: np.ndarray) -> np.ndarray:
    """For each case, the number of cubes and the sum of their positions."""
    tally = np.zeros((256, 4), np.int64)
    for z in range(padded.shape[0] - 1):
        for y in range(padded.shape[1] - 1):
            for x in range(padded.shape[2] - 1):
                case = 0
                for k in range(8):
                    case |= padded[z + CORNERS[k, 0], y + CORNERS[k, 1], x + CORNERS[k, 2]] << k
                if 0 < case < 255:
                    for column, value in enumerate((1, z, y, x)):
                        tally[case, column] += value
    return tally
