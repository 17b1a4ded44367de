#!/usr/bin/env bash
# Usage: metrics_test.sh YOKE CASES. What Prometheus gets, checked with its promtool if that is installed.
# shellcheck source=tests/pool/pool.sh
source "$(dirname "$0")/pool.sh"

serve_double quiet
[[ -z $(metrics_port quiet) ]] || fail 'metrics are on unasked'
expect 1 'lacks a port' "$yoke" serve --listen 127.0.0.1:0 --key-file "$key" --metrics 127.0.0.1

# This server's GPU has a quotation mark in its name.
serve_double '"' --metrics 0 --max-clients 7
port=$(metrics_port '"')
export YOKE_SERVERS=$address

# One who connects and says nothing holds up nobody.
exec 8<>"/dev/tcp/127.0.0.1/$port"
hold one --gpu-memory 100M && says one 'Double'
YOKE_KEY_FILE=<(printf '%064d' 0) expect 125 'wrong key' "$yoke" run -- true
for line in 'yoke_max_clients 7' 'yoke_leases 1' 'yoke_clients_started_total 1' 'yoke_refusals_total 1' \
  'yoke_gpu_memory_bytes{gpu="0",name="Double \"0"} 536870912' \
  'yoke_gpu_reserved_bytes{gpu="0",name="Double \"0"} 104857600'; do
  eventually has_metric '"' "$line"
done
[[ $(fetch "$port" '/<script>') == 'There is only GET /metrics here.' ]] || fail 'another path was answered'
if command -v promtool >/dev/null; then
  fetch "$port" /metrics | promtool check metrics || fail 'promtool objects'
fi
end one
