from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from typer import Option

from twigsnap.browser import open_page
from twigsnap.commands.analyze import print_results, write_and_warn
from twigsnap.terminal import with_progress

_LISTENERS = 24


def demo(
    out: Annotated[Path, Option(help="The folder to write to.")] = Path("twigsnap-demo"),
) -> None:
    """Simulate a study, analyse it and open the report. It needs no screen or sound."""
    from analysis.importers.foreign import Columns
    from analysis.results import analyse
    from analysis.sources import find_sources, read_sample
    from experiment.outputs.ownership import write_new
    from experiment.protocol.loading import load_materials
    from experiment.run.simulating import simulate_study

    materials, kept = load_materials(preset_name="default"), out / "simulated-data"
    with TemporaryDirectory() as scratch:
        data = Path(scratch)
        list(with_progress(simulate_study(materials, data, _LISTENERS), _LISTENERS, "Simulating"))
        sample = read_sample(find_sources([data]), Columns(), False, with_progress)
        results = analyse(sample, with_progress)
        report = write_and_warn(results, out)
        # A second demo gives the same sessions, so the first one's files are left as they are.
        if not kept.exists():
            files = filter(Path.is_file, data.rglob("[!.]*"))
            write_new({kept / file.relative_to(data): file.read_bytes() for file in files})
    print_results(results, report)
    open_page(report)
