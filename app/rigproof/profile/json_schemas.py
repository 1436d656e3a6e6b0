"""The JSON of `rigproof profile`."""

from rigproof.core.json_mapping import Schema
from rigproof.core.json_schemas import FINDING
from rigproof.profile.comparison import ProfileChange
from rigproof.profile.history import ProfileEntry
from rigproof.profile.result import (
    DiskUse,
    GpuUse,
    HotLine,
    JobProfile,
    LoaderTrial,
    ProcessUse,
    Shares,
    TimeSlice,
)

SHARES = Schema(Shares, "data copy=copying compute sync communication checkpoint other")
TIME_SLICE = Schema(TimeSlice, "start_s seconds is_startup shares gpu_load_percent", shares=SHARES)
HOT_LINE = Schema(HotLine, "file line function source share activity")
PROCESS_USE = Schema(
    ProcessUse, "pid name role rank cpu_percent ram_gib read_mb_s write_mb_s shares", shares=SHARES
)
GPU_USE = Schema(GpuUse, "index name is_used_by_job load_percent vram_used_gib power_w")
DISK_USE = Schema(DiskUse, "read_mb_s write_mb_s busy_percent")
LOADER_TRIAL = Schema(LoaderTrial, "step_ms workers gpus command")
PROFILE_ENTRY = Schema(ProfileEntry, "id unix_time_s program headline")
PROFILE_CHANGE = Schema(ProfileChange, "measure unit before after")
JOB_PROFILE = Schema(
    JobProfile,
    """verdict=headline id unix_time_s program command pid was_started exit_status sampled_s
    startup_s is_recognised shares step_ms workers cpu_cores gpu_load_percent lines worker_lines
    timeline processes gpus disk loader_test=loader_trial findings""",
    shares=SHARES,
    lines=HOT_LINE,
    worker_lines=HOT_LINE,
    timeline=TIME_SLICE,
    processes=PROCESS_USE,
    gpus=GPU_USE,
    disk=DISK_USE,
    loader_test=LOADER_TRIAL,
    findings=FINDING,
)
