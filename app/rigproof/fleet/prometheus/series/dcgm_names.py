"""dcgm-exporter's metrics, as its default-counters.csv and DCGM's dcgm_fields.h name them."""

_DEV, _MIB = "DCGM_FI_DEV_", 2**-10

# The reading that each gives, and how many of its units are in one of DCGM's.
READINGS: dict[str, tuple[str, float]] = {
    # These are on by default.
    f"{_DEV}GPU_UTIL": ("load_percent", 1),
    f"{_DEV}GPU_TEMP": ("temperature_c", 1),
    f"{_DEV}MEMORY_TEMP": ("memory_temperature_c", 1),
    f"{_DEV}POWER_USAGE": ("power_w", 1),
    f"{_DEV}SM_CLOCK": ("clock_mhz", 1),
    f"{_DEV}FB_USED": ("memory_used_gib", _MIB),
    f"{_DEV}FB_FREE": ("memory_free_gib", _MIB),
    f"{_DEV}FB_RESERVED": ("memory_reserved_gib", _MIB),
    f"{_DEV}PCIE_REPLAY_COUNTER": ("replays", 1),
    f"{_DEV}XID_ERRORS": ("last_xid", 1),
    f"{_DEV}ROW_REMAP_FAILURE": ("has_remap_failed", 1),
    # A card that is switched on uses energy, so this stands still only when DCGM does.
    f"{_DEV}TOTAL_ENERGY_CONSUMPTION": ("heartbeat", 1),
    # With MIG there is no GPU_UTIL.
    "DCGM_FI_PROF_GR_ENGINE_ACTIVE": ("engine_percent", 100),
    "DCGM_FI_PROF_PCIE_RX_BYTES": ("pcie_received_gb_s", 1e-9),
    "DCGM_FI_PROF_PCIE_TX_BYTES": ("pcie_sent_gb_s", 1e-9),
    # These have to be added to its counters file. The first is the second's newer name.
    f"{_DEV}CLOCKS_EVENT_REASONS": ("clock_limit_bits", 1),
    f"{_DEV}CLOCK_THROTTLE_REASONS": ("clock_limit_bits", 1),
    f"{_DEV}FB_TOTAL": ("memory_total_gib", _MIB),
    f"{_DEV}FAN_SPEED": ("fan_percent", 1),
    f"{_DEV}PSTATE": ("performance_state", 1),
    f"{_DEV}MAX_SM_CLOCK": ("max_clock_mhz", 1),
    f"{_DEV}SLOWDOWN_TEMP": ("slowdown_temperature_c", 1),
    f"{_DEV}MEM_MAX_OP_TEMP": ("memory_slowdown_temperature_c", 1),
    f"{_DEV}ENFORCED_POWER_LIMIT": ("power_limit_w", 1),
    f"{_DEV}POWER_MGMT_LIMIT": ("set_power_limit_w", 1),
    f"{_DEV}POWER_MGMT_LIMIT_DEF": ("default_power_limit_w", 1),
    f"{_DEV}PCIE_LINK_GEN": ("pcie_gen", 1),
    f"{_DEV}PCIE_LINK_WIDTH": ("pcie_lanes", 1),
    f"{_DEV}PCIE_MAX_LINK_GEN": ("max_pcie_gen", 1),
    f"{_DEV}PCIE_MAX_LINK_WIDTH": ("max_pcie_lanes", 1),
    f"{_DEV}ECC_SBE_VOL_TOTAL": ("corrected", 1),
    f"{_DEV}ECC_DBE_VOL_TOTAL": ("uncorrected", 1),
}

# DCGM's "no value" for 32 bits, for a double and for 64 bits. The next few say why there is none.
_BLANK_32, _BLANK_DOUBLE, _BLANK_64, _REASONS = 0x7FFFFFF0, 2**47, 0x7FFFFFFFFFFFFFF0, 16


def is_blank(value: float) -> bool:
    return value >= _BLANK_32 and (
        value < _BLANK_32 + _REASONS
        or _BLANK_DOUBLE <= value < _BLANK_DOUBLE + _REASONS
        or value >= _BLANK_64
    )


def metrics_of(*readings: str) -> list[str]:
    return [name for name, (reading, _) in READINGS.items() if reading in readings]
