"""Who may call the CDS Hooks service. Keys come from the settings, never from a request."""

import heapq
import ipaddress
import json
import time
from contextlib import suppress
from pathlib import Path

import jwt
from fastapi import HTTPException, Request

from app.dependencies import Bearer
from app.ehr.settings import EhrSettings
from models.errors import InputError

_ALGORITHMS = {"EC": "ES384", "RSA": "RS384"}
_LEEWAY_SECONDS = 60
_LONGEST_LIFE_SECONDS = 3600
_PROXY_HEADERS = ("forwarded", "x-forwarded-", "x-real-ip", "via")

Keys = dict[tuple[str, str], jwt.PyJWK]
"""Public keys by issuer and `kid`."""


class Trust:
    """The trusted issuers, and the tokens that this process has already seen."""

    def __init__(self, keys: Keys, base_url: str) -> None:
        self._keys, self._base_url = keys, base_url.rstrip("/")
        self._seen: set[tuple[str, str]] = set()
        self._expiries: list[tuple[float, tuple[str, str]]] = []

    @classmethod
    def of(cls, settings: EhrSettings) -> "Trust | None":
        """Load the issuers, if any are configured."""
        if settings.cds_issuers and settings.cds_base_url:
            return cls(_read_keys(settings.cds_issuers), settings.cds_base_url)
        return None

    def verify(self, authorization: str, path: str) -> None:
        """Accept a fresh JWT from a trusted issuer, made for this endpoint, or raise a 401."""
        scheme, _, token = authorization.partition(" ")
        if scheme.lower() != "bearer":
            raise Bearer.unauthorized("Send the CDS client's JWT as a bearer token.")
        try:
            unverified = jwt.decode_complete(token, options={"verify_signature": False})
            issuer = str(unverified["payload"].get("iss"))
            key = self._keys.get((issuer, str(unverified["header"].get("kid"))))
            if key is None:
                raise Bearer.unauthorized("The JWT's iss and kid are not those of a trusted key.")
            claims = jwt.decode(
                token,
                key,
                algorithms=[key.algorithm_name],
                audience=self._base_url + path,
                leeway=_LEEWAY_SECONDS,
                options={"require": ["iss", "aud", "exp", "iat", "jti"]},
            )
        except jwt.PyJWTError as error:
            raise Bearer.unauthorized(f"The JWT was refused: {type(error).__name__}.") from None
        self._spend((issuer, claims["jti"]), int(claims["exp"]))

    def _spend(self, nonce: tuple[str, str], expiry: int) -> None:
        now = time.time()
        if expiry > now + _LONGEST_LIFE_SECONDS + _LEEWAY_SECONDS:
            raise Bearer.unauthorized("The JWT must expire within an hour.")
        while self._expiries and self._expiries[0][0] < now - _LEEWAY_SECONDS:
            self._seen.remove(heapq.heappop(self._expiries)[1])
        if nonce in self._seen:
            raise Bearer.unauthorized("The JWT's jti has been used before.")
        self._seen.add(nonce)
        heapq.heappush(self._expiries, (expiry, nonce))


def require_loopback(request: Request) -> None:
    """Accept only a caller on this machine, and not a proxy on it that speaks for another."""
    proxied = request.scope["http_version"] == "1.0" or any(
        name.startswith(_PROXY_HEADERS) for name in request.headers
    )
    peer = request.client.host if request.client else None
    if proxied or not _is_loopback(peer) or not _is_loopback(request.url.hostname):
        message = "Until PSACAST_CDS_ISSUERS is set, this service answers only on loopback."
        raise HTTPException(403, message)


def _is_loopback(host: str | None) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address((host or "").removeprefix("::ffff:")).is_loopback
    return host == "localhost"


def _read_keys(path: Path) -> Keys:
    keys = {}
    try:
        for issuer, key_set in json.loads(path.read_bytes()).items():
            for key in key_set["keys"]:
                if key["kty"] not in _ALGORITHMS or "d" in key:
                    raise ValueError(f"key {key['kid']} is not a public EC or RSA key")
                keys[issuer, key["kid"]] = jwt.PyJWK(key, _ALGORITHMS[key["kty"]])
        if not keys:
            raise ValueError("it holds no key")
    except (OSError, ValueError, LookupError, TypeError, AttributeError, jwt.PyJWTError) as error:
        raise InputError(
            f"PSACAST_CDS_ISSUERS: {path} must map each issuer to a JWK Set of public keys, each "
            f"with a kid ({type(error).__name__}: {error})."
        ) from None
    return keys
