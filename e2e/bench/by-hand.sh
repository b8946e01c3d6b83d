#!/bin/bash
# etcd's documented recovery from lost quorum, as a careful operator would script it: no pauses, and no safety checks.
# Usage: by-hand.sh KEY KNOWN_HOSTS SURVIVOR NEW_NAME=ADDRESS...
set -euo pipefail
key=$1 known_hosts=$2 survivor=$3
shift 3
on() { ssh -F /dev/null -i "$key" -o UserKnownHostsFile="$known_hosts" "ops@$1" "sudo bash -ec $(printf %q "$2")"; }
retry() { on "$1" "for try in {1..1200}; do $2 >/dev/null 2>&1 && exit; sleep 0.1; done; exit 1"; }

# A plain stop would hang for 90 s on an ex-leader whose peers lost power.
on "$survivor" '
  systemctl stop --no-block etcd; systemctl kill -s KILL etcd || true; systemctl stop etcd
  cp -a /var/lib/etcd /var/lib/etcd.old
  echo ETCD_FORCE_NEW_CLUSTER=true >>/etc/etcd.env; systemctl start etcd; sed -i /FORCE_NEW/d /etc/etcd.env'
retry "$survivor" 'etcdctl.sh put /by-hand 1'
echo first write

cluster=etcd1=https://$survivor:2380
for newcomer; do
  name=${newcomer%=*} address=${newcomer#*=}
  cluster+=,$name=https://$address:2380
  on "$survivor" 'tar -C / -cf - usr/local/bin etc/etcd.env etc/ssl/etcd etc/systemd/system/etcd.service' |
    on "$address" 'tar -C / -xf -'
  on "$address" "
    cd /etc/ssl/etcd/ssl
    printf 'extendedKeyUsage=clientAuth,serverAuth\nsubjectAltName=IP:127.0.0.1,IP:$address\n' >/tmp/extensions
    for kind in member admin node; do
      openssl req -new -newkey rsa:2048 -nodes -keyout \$kind-$name-key.pem -subj /CN=etcd-\$kind-$name 2>/dev/null |
        openssl x509 -req -CA ca.pem -CAkey ca-key.pem -extfile /tmp/extensions -out \$kind-$name.pem 2>/dev/null
    done
    sed -i 's/$survivor/$address/g; s/-n1\([.-]\)/-$name\1/g' /etc/etcd.env /usr/local/bin/etcdctl.sh
    sed -i 's|^ETCD_NAME=.*|ETCD_NAME=$name|; s|^ETCD_INITIAL_CLUSTER=.*|ETCD_INITIAL_CLUSTER=$cluster|' /etc/etcd.env"
  retry "$survivor" "etcdctl.sh member add $name --learner --peer-urls https://$address:2380"
  on "$address" 'systemctl enable -q --now etcd'
  retry "$survivor" "etcdctl.sh member promote \$(etcdctl.sh member list | grep -F $address: | cut -d, -f1)"
done
retry "$survivor" 'etcdctl.sh endpoint health --cluster'
