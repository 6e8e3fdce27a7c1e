"""Where a server listens, and by which addresses it is reached."""

import ipaddress
import re
import socket
from dataclasses import dataclass

import psutil

from experiment.errors import TwigsnapError

LOOPBACK, _EVERYWHERE = "127.0.0.1", "0.0.0.0"
# The adapters of virtual machines and VPNs, which a room's phones cannot reach.
_VIRTUAL = re.compile(r"^(docker|br-|veth|virbr|bridge|u?tun|tap|wg|tailscale)|virtual|vmnet|vpn")


@dataclass(frozen=True)
class Network:
    listens_on: str
    hosts: tuple[str, ...]
    """For a link to name, with the likeliest first."""

    @classmethod
    def of(cls, host: str) -> "Network":
        """`host` is `all`, or one of this computer's IPv4 addresses or names."""
        host = host.strip().lower()
        if host in ("all", _EVERYWHERE):
            if not (addresses := _addresses()):
                raise TwigsnapError(
                    "TODO", "This computer is on no network. Join the room's Wi-Fi first."
                )
            return cls(_EVERYWHERE, addresses)
        try:
            with socket.socket() as probe:
                probe.bind((host or "?", 0))
                return cls(probe.getsockname()[0], (host,))
        except (OSError, TypeError) as error:
            own = ", ".join((*_addresses(), LOOPBACK))
            raise TwigsnapError(
                "TODO",
                f"--host '{host}' is no IPv4 address of this computer. Give all, or one of: {own}.",
            ) from error

    @property
    def is_open(self) -> bool:
        """To other computers."""
        return not ipaddress.ip_address(self.listens_on).is_loopback

    @property
    def own_address(self) -> str:
        """For this computer's own browser."""
        return LOOPBACK if self.listens_on == _EVERYWHERE else self.listens_on

    @property
    def names(self) -> list[str]:
        return [*self.hosts, self.own_address, "localhost"]

    def is_own(self, address: str) -> bool:
        return address in (LOOPBACK, self.listens_on, *self.hosts)


def _addresses() -> tuple[str, ...]:
    states = psutil.net_if_stats()
    found = [
        (bool(_VIRTUAL.search(adapter.lower())), each.address)
        for adapter, own in psutil.net_if_addrs().items()
        for each in own
        if each.family == socket.AF_INET and adapter in states and states[adapter].isup
        if not ((ip := ipaddress.ip_address(each.address)).is_loopback or ip.is_link_local)
    ]
    return tuple(address for _, address in sorted(found, key=lambda each: each[0]))
