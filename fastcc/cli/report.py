"""The evaluation report: one HTML file, with its plots and pictures inside."""

import base64
import io
from importlib import resources
from pathlib import Path
from typing import Any

import imagecodecs
import jinja2
import numpy as np
from matplotlib.figure import Figure

from ..atomic import replacing
from ..colour.spaces import to_uv
from ..io.previews import preview
from ..training import Dataset
from .scoring import Result, table
from .terminal import printable

_WORST_CASES = 6
_PICTURE_SIDE = 200


def write_report(path: Path, data: Dataset, results: list[Result]) -> None:
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, finalize=printable)
    template = environment.from_string((resources.files(__package__) / "report.html").read_text("utf-8"))
    headers, rows = table(results)
    page = template.render(
        data=data,
        headers=headers,
        rows=rows,
        results=results,
        cameras=_camera_means(data, results),
        curves=_error_curves(results),
        chroma=[_chroma_plot(data, result, f"C{index}") for index, result in enumerate(results)],
        worst=[_worst_cases(data, result) for result in results],
    )
    with replacing(path) as file:
        file.write(page.encode())


def _camera_means(data: Dataset, results: list[Result]) -> dict[str, list[float]]:
    cameras = np.array(data.cameras or [])
    return {name: [r.scores.errors[cameras == name].mean() for r in results] for name in np.unique(cameras)}


def _error_curves(results: list[Result]) -> str:
    figure = Figure((8, 3.8), layout="constrained")
    axes = figure.subplots()
    lines = [axes.ecdf(result.scores.errors) for result in results]
    limit = max(float(np.percentile(result.scores.errors, 98)) for result in results)
    axes.set(xlabel="angular error, degrees", ylabel="share of images within it", xlim=(0, max(limit, 1)))
    axes.grid(alpha=0.3)
    names = [printable(result.name) + (", not held out" if result.seen else "") for result in results]
    for text in axes.legend(lines, names, loc="lower right").get_texts():
        text.set_parse_math(False)
    return _embedded_figure(figure)


def _chroma_plot(data: Dataset, result: Result, colour: str) -> str:
    figure = Figure((5, 4.2), layout="constrained")
    axes = figure.subplots()
    truth, found = to_uv(data.illuminants), to_uv(result.scores.illuminants)
    # NaN breaks one line into a segment an image.
    links = np.stack([truth, found, np.full_like(truth, np.nan)], axis=1).reshape(-1, 2)
    axes.plot(*links.T, color="0.8", linewidth=0.5)
    axes.plot(*truth.T, ".", color="black", markersize=3, label="true")
    axes.plot(*found.T, ".", color=colour, markersize=3, label="estimated")
    axes.set(xlabel="u = ln(g / r)", ylabel="v = ln(g / b)")
    axes.set_aspect("equal", "datalim")
    axes.legend(loc="upper right")
    return _embedded_figure(figure)


def _worst_cases(data: Dataset, result: Result) -> list[dict[str, Any]]:
    cases = []
    for index in np.argsort(-result.scores.errors)[:_WORST_CASES].tolist():
        lights = (result.scores.illuminants[index], data.illuminants[index])
        pictures = [
            imagecodecs.png_encode(preview(data.images[index], _PICTURE_SIDE, light)) for light in lights
        ]
        cases.append(
            {
                "name": data.names[index],
                "error": result.scores.errors[index],
                "pictures": list(map(_embedded, pictures)),
            }
        )
    return cases


def _embedded_figure(figure: Figure) -> str:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=130)
    return _embedded(buffer.getvalue())


def _embedded(png: bytes | bytearray) -> str:
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"
