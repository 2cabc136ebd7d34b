"""Reads the output of `tpctrack run --qa` with other people's readers: uproot for histograms.root, and an XML parser
for the page. Usage: check_qa_files.py TPCTRACK"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import uproot

SAMPLE = Path(__file__).resolve().parents[2] / "testdata" / "sample"
WHOLE_WEIGHT = 2520  # of one entry in qa-sums.npz


def check_every_histogram(root: Any, sums: Any) -> None:
    counted = 0
    for name, histogram in root.items(cycle=False):
        assert histogram.classname in (("TH1D", "TH2D") if name in sums else ("TProfile",)), name
        assert histogram.title, name
        assert histogram.member("fXaxis").member("fTitle"), name
        assert histogram.member("fYaxis").member("fTitle"), name
        values, errors = histogram.values(flow=True), histogram.errors(flow=True)
        assert np.isfinite(values).all(), name
        assert np.isfinite(errors).all(), name
        if name in sums:
            np.testing.assert_allclose(values.T.ravel(), sums[name] / WHOLE_WEIGHT, err_msg=name)
            np.testing.assert_allclose(errors**2, values, err_msg=name)
            counted += 1
    assert counted == sum("." not in name for name in sums) - 2  # the rest are figures, format and revision


def check_axes(root: Any) -> None:
    np.testing.assert_allclose(root["tracksAllPrimVsPt"].axis().edges(), np.geomspace(0.01, 20, 51))
    np.testing.assert_allclose(root["tracksAllPrimVsY"].axis().edges(), np.linspace(-40, 40, 52), atol=1e-12)
    np.testing.assert_allclose(root["res_Y_vs_Eta"].axis("x").edges(), np.linspace(-1.5, 1.5, 32), atol=1e-12)
    np.testing.assert_allclose(root["res_Y_vs_Eta"].axis("y").edges(), np.linspace(-10, 10, 201), atol=1e-12)


def check_figures(root: Any, figures: dict[str, Any]) -> None:
    found, particles = (root[f"tracks{kind}FindablePrimVsPhi"].values() for kind in ("Rec", "All"))
    efficiency = figures["field"]["efficiency_primary_findable"]
    assert particles.sum() == efficiency["entries"] > 50
    np.testing.assert_allclose(100 * found.sum() / particles.sum(), efficiency["value"])
    profile, total = root["efficiencyFindablePrimVsPhi"], np.maximum(particles, 1)
    wilson = np.sqrt(found * (total - found) / total + 0.25) / (total + 1)
    np.testing.assert_allclose(profile.values(), 100 * found / total)
    np.testing.assert_allclose(profile.errors(), np.where(particles > 0, 100 * wilson, 0))
    np.testing.assert_allclose(profile.counts(), particles)
    assert root["nclusters"].values(flow=True).sum() == figures["tracks"]["tracks"]["value"] > 100
    assert root["clXY"].values(flow=True).sum() == figures["tracks"]["clusters"]["value"]


def check_page(path: Path) -> None:
    page = ElementTree.parse(path).getroot()
    plots = {plot.get("data-name") for plot in page.iter("{http://www.w3.org/2000/svg}svg")}
    assert {"efficiencyFindablePrimVsPt", "dedxTotalVsP", "kernels"} <= plots, plots
    targets = {element.get(key) for element in page.iter() for key in ("src", "href")} - {None}
    anchors = {f"#{element.get('id')}" for element in page.iter() if element.get("id")}
    assert targets <= anchors, f"the page needs another file, or has a dead link: {targets - anchors}"


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        subprocess.run([sys.argv[1], "run", SAMPLE, "--qa", "-o", folder], check=True, stdout=subprocess.DEVNULL)
        subprocess.run([sys.argv[1], "compare", folder, folder], check=True, stdout=subprocess.DEVNULL)
        with uproot.open(folder / "histograms.root") as root, np.load(folder / "qa-sums.npz") as sums:
            check_every_histogram(root, sums)
            check_axes(root)
            check_figures(root, json.loads((folder / "qa.json").read_text(encoding="utf-8")))
            print(f"uproot read {len(root)} histograms")
        check_page(folder / "report.html")
        check_page(folder / "compare.html")


if __name__ == "__main__":
    main()
