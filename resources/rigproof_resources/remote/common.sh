# Goes before each script that runs on another machine. Plain sh, and nothing is left there.
export LC_ALL=C PATH="$PATH:$HOME/.local/bin:/usr/sbin:/sbin"

# What follows is this part of the answer.
part() { printf '\n@@ %s\n' "$1"; }
has() { command -v "$1" >/dev/null 2>&1; }
briefly() { if has timeout; then timeout 3 "$@"; else "$@"; fi 2>/dev/null; }
# Each under its name. /dev/null makes head name even a single one.
files() { head -c 1000000 /dev/null "$@" 2>/dev/null; echo; }

# Sets $rigproof to the command that starts it, and fails where there is none. A launcher may set
# $own_rigproof, which a shared file system brings here too, and $node_dir and $node_name.
find_rigproof() {
    if [ -n "$own_rigproof" ] && eval "$own_rigproof --version" >/dev/null 2>&1; then
        rigproof=$own_rigproof
    else
        has rigproof && rigproof=rigproof || return
    fi
    [ -n "$node_dir" ] || return 0
    home=$node_dir/rigproof-${USER:-user}-$node_name
    mkdir -m 700 "$home" 2>/dev/null
    # Anybody could have made a folder of that name.
    [ -d "$home" ] && [ -O "$home" ] && [ ! -L "$home" ] || home=$HOME/.cache/rigproof/nodes/$node_name
    export RIGPROOF_HOME="$home"
}

sensors() {
    for card in sys/bus/pci/devices/*; do
        [ -e "$card/gpu_busy_percent" ] || [ -e "$card/tile0" ] || [ -e "$card/drm" -a -e "$card/hwmon" ] || continue
        files "$card/uevent" "$card/power/runtime_status"
        read -r state <"$card/power/runtime_status"
        [ "$state" = suspended ] && continue
        files "$card"/gpu_busy_percent "$card"/mem_info_vram_* "$card"/pp_dpm_pcie "$card"/pp_dpm_sclk \
            "$card"/product_name "$card"/pcie_replay_count "$card"/hwmon/*/[tpfe]*[0-9]_* \
            "$card"/tile0/gt0/freq0/*_freq "$card"/tile0/gt0/freq0/throttle/* "$card"/tile0/gt0/gtidle/* \
            "$card"/drm/card*/gt/gt0/r[pc]* "$card"/drm/card*/gt/gt0/throttle_*
    done 2>/dev/null
}

sysfs() {
    pci='sys/bus/pci/devices/*' net='sys/class/net/*' ib='sys/class/infiniband/*' disk='sys/block/*'
    part links
    QUOTING_STYLE=literal ls -ld $pci $pci/driver $pci/physfn $pci/iommu_group $net $net/device \
        $net/wireless $ib $ib/device $disk $disk/device 2>/dev/null
    part files
    for name in uevent class vendor device numa_node resource 'resource?_resize' removable label \
        '*_link_speed' '*_link_width' 'aer_dev_*' power/runtime_status vbios_version serial_number
    do files $pci/$name; done
    files sys/bus/pci/slots/*/address
    files $net/type $net/speed $net/operstate $net/mtu $ib/ports/*/state $ib/ports/*/rate \
        $ib/ports/*/link_layer $disk/size $disk/hidden $disk/removable $disk/device/model \
        $disk/queue/rotational sys/kernel/iommu_groups/*/type sys/devices/virtual/dmi/id/b*_[nvd]* \
        sys/devices/virtual/dmi/id/chassis_type sys/devices/virtual/dmi/id/sys_vendor \
        sys/devices/virtual/dmi/id/product_name proc/cpuinfo proc/meminfo proc/version \
        proc/sys/kernel/hostname proc/driver/nvidia/version
    sensors
}
