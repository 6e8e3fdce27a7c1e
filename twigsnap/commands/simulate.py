from typing import Annotated

from typer import Option

from experiment.simulation import defaults
from twigsnap import options
from twigsnap.terminal import say, warn, with_progress


def simulate(
    participants: Annotated[int, Option(min=1, max=10_000, help="How many listeners.")] = 24,
    seed: options.Seed = None,
    data: options.Data = options.DEFAULT_DATA,
    config: options.Config = None,
    preset: options.Preset = None,
    internal_noise: options.InternalNoise = defaults.INTERNAL_NOISE_DB,
    shift: options.Shift = defaults.SHIFT_FRACTION,
    lapse_rate: options.LapseRate = defaults.LAPSE_RATE,
    threshold: options.ThresholdDb = None,
    variation: options.Variation = defaults.VARIATION,
) -> None:
    """Take simulated listeners through the protocol."""
    from experiment.protocol.loading import load_materials
    from experiment.run.simulating import simulate_study
    from experiment.simulation.listeners import Population

    population = Population(internal_noise, shift, lapse_rate, threshold, variation)
    materials = load_materials(config, preset)
    warn(*materials.warnings)
    sessions = simulate_study(materials, data, participants, seed, population)
    count = len(list(with_progress(sessions, participants, "Simulating")))
    noun = "session" if count == 1 else "sessions"
    say(f"Wrote {count} simulated {noun} to {data}.")
    say(f"Next: twigsnap analyze {data}")
