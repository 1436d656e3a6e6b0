"""The JSON of `rigproof bench` and `rigproof runs`."""

from rigproof.bench.comparison import ResultChange
from rigproof.bench.history import RunEntry
from rigproof.bench.options import Options
from rigproof.bench.results import BenchDevice, Curve, Progress, Result, Span
from rigproof.bench.run import Run
from rigproof.core.findings import Finding, TuneAction
from rigproof.core.json_mapping import JsonObject, Schema
from rigproof.core.json_schemas import FINDING
from rigproof.machine.analysis.whereabouts import Whereabouts
from rigproof.machine.model.snapshot import MACHINE

OPTIONS = Schema(
    Options,
    "backend only_gpus copy_mib burn_minutes data_dir step_ms batch gpus workers pass_s deadline_s",
)
SPAN = Schema(Span, "low high")
RESULT = Schema(
    Result,
    "test subject metric value unit verdict label detail samples expected",
    samples=SPAN,
    expected=SPAN,
)
CURVE = Schema(Curve, "test y_title x_title label gpu points")
WHEREABOUTS = Schema(
    Whereabouts, "subject index model bus_id uuid serial vbios link slot slot_source planned_slots"
)
_RUN_FIELDS = Schema(
    Run,
    "id unix_time_s host options results curves findings cancelled accepted_machine cards",
    cards=WHEREABOUTS,
    options=OPTIONS,
    results=RESULT,
    curves=CURVE,
    findings=FINDING,
    accepted_machine=MACHINE,
)
RUN = _RUN_FIELDS.extended(Run, "accepted=is_accepted")

RUN_ENTRY = Schema(RunEntry, "id unix_time_s machine headline")
RESULT_CHANGE = Schema(
    ResultChange,
    """test=after.test subject=after.subject metric=after.metric unit=after.unit
    before=before.value after=after.value is_regression""",
)

# `--stream` is how a remote run comes home, so it also carries what only Rigproof needs.
# Every release passes over the keys that it does not know.
TUNE_ACTION = Schema(TuneAction, "wish cards cap_w")
STREAMED_FINDING = FINDING.extended(Finding, "tune?", tune=TUNE_ACTION)
DEVICE = Schema(BenchDevice, "subject index model is_gpu")
STREAMED_RESULT = RESULT.extended(Result, "devices?", devices=DEVICE)
STREAMED_CURVE = CURVE.extended(Curve, "has_log_x_axis?")
STREAMED_RUN = _RUN_FIELDS.extended(
    Run, "", results=STREAMED_RESULT, curves=STREAMED_CURVE, findings=STREAMED_FINDING
)
PROGRESS = Schema(Progress, "fraction doing subject devices?", devices=DEVICE)


def stream_line(run: Run) -> JsonObject:
    progress = PROGRESS.write(run.progress) if run.progress else None
    return {"run": STREAMED_RUN.write(run), "progress": progress}
