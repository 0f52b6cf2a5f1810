# shellcheck shell=bash
# For tests in which Slurm runs a health check or an epilog.

# shellcheck source=tests/slurm/slurm.bash
source "$BATS_TEST_DIRNAME/slurm.bash"

prefix=$BATS_FILE_TMPDIR/prefix
# shellcheck disable=SC2034
hooks=$prefix/share/shakedown quick=(--budget 4s) too_slow=(--budget 4s --min-host-gflops 1e9)

# Nothing may take this for anything but text.
# shellcheck disable=SC2016,SC2034
hostile='it'\''s "a" $(touch '$BATS_FILE_TMPDIR'/ran) `touch '$BATS_FILE_TMPDIR'/ran` $HOME * \ %s & State=DOWN;'

# Slurm calls a script all the time, which does something only once for each call of `arm`.
setup_file() {
    is_test_cluster || return
    PREFIX=$prefix DESTDIR='' BUILD=${BUILD:-build} "$top/setup/install" install
    cp "$SLURM_CONF" "$BATS_FILE_TMPDIR/slurm.conf"
    local hook
    for hook in health epilog; do
        printf '#!/bin/sh\n/bin/mv %q %q 2>/dev/null || exit 0\nexec %q\n' \
            "$BATS_FILE_TMPDIR/$hook".{armed,started,started} | install /dev/stdin "$BATS_FILE_TMPDIR/$hook"
    done
    printf '%s\n' "HealthCheckProgram=$BATS_FILE_TMPDIR/health" HealthCheckInterval=1 \
        "Epilog=$BATS_FILE_TMPDIR/epilog" >>"$SLURM_CONF"
    cp "$SLURM_CONF" "$BATS_FILE_TMPDIR/hooked.conf"
    scontrol reconfigure
    # This mount is the cluster's own. Ticks that stand still hide the load of other tests.
    cp /proc/stat "$BATS_FILE_TMPDIR/stat"
    mount --bind "$BATS_FILE_TMPDIR/stat" /proc/stat
}

teardown_file() {
    is_test_cluster || return
    umount /proc/stat
    reconfigure <"$BATS_FILE_TMPDIR/slurm.conf"
}

# Takes the new slurm.conf from standard input.
reconfigure() {
    cat >"$SLURM_CONF"
    scontrol reconfigure
}

# example NAME: prints the installed example, with ./etc in the place of /etc.
example() {
    sed "s,/etc/,$PWD/etc/,g" "$hooks/examples/$1"
}

# Writes the baseline that the examples name, with rates that this host cannot reach.
make_fast_baseline() {
    alone 0 check "${quick[@]}" --json results.json
    jq -c '(.. | objects | (.gflops, .median_gflops, .update_gflops) | numbers) *= 100' results.json |
        install -D -m 644 /dev/stdin etc/shakedown/baseline.json
}

teardown() {
    cmp -s "$BATS_FILE_TMPDIR/hooked.conf" "$SLURM_CONF" || reconfigure <"$BATS_FILE_TMPDIR/hooked.conf"
    scancel --user=root
    await no_job_is_left
    [[ $(node_state) == idle* ]] || scontrol update NodeName=node01 State=RESUME
    await node_is "idle none"
    [ ! -e "$BATS_FILE_TMPDIR/ran" ]
}

# A node that has just been resumed is marked with a star until it next answers.
node_state() {
    sinfo --noheader --format='%t %E' | sed -E 's/^(\w+)\*/\1/'
}

node_is() {
    [[ $(node_state) == "$1" ]]
}

# arm health|epilog COMMAND...: Slurm's next call runs it, with nothing added to the environment but
# the way to this cluster. Its output goes to Slurm and to the file out.
arm() {
    local command=("${@:2}")
    rm -f status
    install /dev/stdin armed <<END
#!/bin/bash
SLURM_CONF=${SLURM_CONF@Q} ${command[*]@Q} &>${PWD@Q}/out
status=\$?
/bin/cat ${PWD@Q}/out
echo \$status >${PWD@Q}/status
exit \$status
END
    mv armed "$BATS_FILE_TMPDIR/$1.armed"
}

# ran_with STATUS: waits for what was armed.
ran_with() {
    await test -s status
    same "$(<status)" "$1" || ! cat out
}

# health_check STATUS COMMAND...
health_check() {
    arm health "${@:2}"
    ran_with "$1"
}

# epilog STATUS COMMAND...: after a job that does nothing.
epilog() {
    arm epilog "${@:2}"
    srun --quiet --mem=10 true
    ran_with "$1"
    await no_job_is_completing
}

no_job_is_completing() {
    [[ -z $(squeue --noheader --states=COMPLETING) ]]
}

start_sleeping_job() {
    submit --mem=10 --wrap "touch '$PWD/asleep' && exec sleep 600"
    await test -e asleep
}

# stand_in STATUS LINE [COMMAND]: writes ./stand-in, a shakedown that runs the command and so ends.
stand_in() {
    printf '#!/bin/bash\n%s\nprintf "%%s\\n" %q\nexit %d\n' "${3-}" "$2" "$1" | install /dev/stdin stand-in
}
