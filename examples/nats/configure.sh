#!/bin/sh
# Writes the configuration of a three-server NATS cluster on loopback, with a user
# for each engine. "premise mesh status" prints an engine's name.
#
#   configure.sh DIR ENGINE...
#
# DIR gets n1.conf to n3.conf, and for each engine ENGINE.env with its settings.
# Run it again with the whole list to add or drop an engine: the secrets are kept.
set -eu
umask 077

fail() { echo "configure.sh: $1" >&2 && exit 2; }
[ $# -ge 2 ] || fail "usage: configure.sh DIR ENGINE..."
dir=$1 && shift
for engine; do
	case $engine in
	*[!a-z0-9-]*) ;;
	engine-?*) continue ;;
	esac
	fail "$engine is not an engine's name; see: premise mesh status"
done
mkdir -p -- "$dir/secrets" && cd -- "$dir"
case $PWD in *[\"\\]*) fail "choose a directory with no quote or backslash in its path" ;; esac

# Three ports for engines, then three for the servers themselves.
read -r client1 client2 client3 route1 route2 route3 <<END
${PORTS:-4222 4223 4224 6222 6223 6224}
END

secret() {
	[ -s "secrets/$1" ] || od -An -vN32 -tx1 /dev/urandom | tr -d ' \n' >"secrets/$1"
	cat "secrets/$1"
}

# An engine publishes only under its own name, and cannot delete, purge or edit a stream.
user() {
	cat <<END
      { user: "$1", password: "$(secret "$1")", permissions: {
        subscribe: ["_INBOX.>", "premise.beat.*"]
        publish: [
          "premise.log.$1", "premise.text.$1.>", "premise.beat.$1", "premise.claim.*"
          "\$JS.API.STREAM.CREATE.PREMISE_LOG", "\$JS.API.STREAM.CREATE.PREMISE_TEXT", "\$JS.API.STREAM.CREATE.PREMISE_CLAIMS"
          "\$JS.API.STREAM.INFO.*", "\$JS.API.STREAM.MSG.GET.*", "\$JS.API.STREAM.MSG.DELETE.PREMISE_TEXT"
          "\$JS.API.CONSUMER.CREATE.PREMISE_LOG.*", "\$JS.API.CONSUMER.MSG.NEXT.PREMISE_LOG.*"
        ]
      } }
END
}

server() {
	route=$(secret route)
	cat >"$1.conf" <<END
server_name: $1
listen: "127.0.0.1:$2"

jetstream {
  store_dir: "$PWD/$1"
  # The default is two minutes. A claim that a power cut takes back lets a key run twice.
  sync_interval: always
}

cluster {
  name: premise
  listen: "127.0.0.1:$3"
  authorization { user: route, password: "$route" }
  routes: [
    "nats://route:$route@127.0.0.1:$route1"
    "nats://route:$route@127.0.0.1:$route2"
    "nats://route:$route@127.0.0.1:$route3"
  ]
  # Engines use only the addresses that they are given.
  no_advertise: true
}

include accounts.conf
END
}

cat >accounts.conf <<END
accounts {
  PREMISE {
    jetstream: enabled
    users: [
      { user: admin, password: "$(secret admin)" }
$(for engine; do user "$engine"; done)
    ]
  }
}
END
server n1 "$client1" "$route1"
server n2 "$client2" "$route2"
server n3 "$client3" "$route3"

for engine; do
	cat >"$engine.env" <<END
export NATS_URL=nats://127.0.0.1:$client1,nats://127.0.0.1:$client2,nats://127.0.0.1:$client3
export NATS_USER=$engine
export NATS_PASSWORD=$(secret "$engine")
END
done
