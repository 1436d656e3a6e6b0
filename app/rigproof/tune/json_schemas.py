"""The JSON of `rigproof tune`."""

from rigproof.core.json_mapping import Schema
from rigproof.machine.model.json_schemas import GPU_IDENTITY
from rigproof.tune.protocol import Outcome, SettingChange, SweepPoint, Tunable

TUNABLE = GPU_IDENTITY.extended(
    Tunable,
    """cap_w default_cap_w lowest_cap_w highest_cap_w fans fan_percent are_fans_manual
    temperature_c is_lost is_persistent""",
)
SETTING_CHANGE = Schema(SettingChange, "subject label before_w after_w command")
SWEEP_POINT = Schema(SweepPoint, "subject cap_w power_w gflops is_knee")
OUTCOME = Schema(
    Outcome,
    "verdict gpus changes sweep proposal applied",
    gpus=TUNABLE,
    changes=SETTING_CHANGE,
    sweep=SWEEP_POINT,
)
