"""What comes before Ray starts, for a job and for the service alike: a fault found here costs nothing."""

import signal
import ssl
from collections.abc import Sequence

from cluster.errors import UsageError
from cluster.placement.hardware import local_hardware
from cluster.placement.plan import Plan
from cluster.ports import choose_port
from cluster.session import check_address
from cluster.settings import Pool, ServeSettings, Settings
from jobs.cli.output.terminal import Terminal
from jobs.running.models import check_models, licence_notices, plan_for, pull
from pipelines.storage.header import check_vacant, corpus_embedder, has_header, pinned, write_header
from pipelines.storage.storage import Storage

USUAL_PORT, USUAL_DASHBOARD_PORT = 8000, 8265


def prepare(settings: Settings, corpora: Sequence[Storage], terminal: Terminal) -> tuple[Settings, Plan | None]:
    """The settings with their ports chosen. There is a plan only if the hardware is this machine's."""
    _check_tls(settings.serve)
    plan = None
    if settings.cluster.address is None:
        plan, settings = plan_for(settings, local_hardware(settings)), _with_ports(settings)
        licence_notices(settings, plan.served)
    else:  # Replicas fetch what the cluster turns out to need.
        check_models(settings)
        check_address(settings.cluster.address)
    for storage in corpora:
        _prepare_corpus(storage, settings, plan, terminal)
    return settings, plan


def interrupt_once() -> None:
    """A second Ctrl-C would cut the clean-up short and leave processes behind."""

    def interrupt(*_: object) -> None:
        for number in signals:
            signal.signal(number, signal.SIG_IGN)
        raise KeyboardInterrupt

    signals = (signal.SIGINT, signal.SIGTERM)
    for number in signals:
        signal.signal(number, interrupt)


def _check_tls(settings: ServeSettings) -> None:
    certificate, key = settings.tls_certificate, settings.tls_key
    if bool(certificate) != bool(key):
        raise UsageError("TLS needs both serve.tls_certificate and serve.tls_key")
    if certificate:
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
        except OSError as error:
            cause = (
                "they are not a PEM certificate and its unencrypted key" if isinstance(error, ssl.SSLError) else None
            )
            raise UsageError(f"cannot use {certificate} and {key} for TLS: {cause or error.strerror}") from None


def _with_ports(settings: Settings) -> Settings:
    port = choose_port(settings.serve.port, USUAL_PORT, "--port", settings.serve.host)
    dashboard_port = choose_port(settings.cluster.dashboard_port, USUAL_DASHBOARD_PORT, "cluster.dashboard_port")
    if settings.cluster.metrics_port:
        choose_port(settings.cluster.metrics_port, 0, "cluster.metrics_port")
    if port == dashboard_port:
        raise UsageError(f"port {port} is the Ray dashboard's; choose another with --port")
    return settings.model_copy(
        update={
            "serve": settings.serve.model_copy(update={"port": port}),
            "cluster": settings.cluster.model_copy(update={"dashboard_port": dashboard_port}),
        }
    )


def _prepare_corpus(storage: Storage, settings: Settings, plan: Plan | None, terminal: Terminal) -> None:
    pools: list[Pool] = list(plan.served) if plan else ["ocr"]
    answers = bool(plan and plan.answers)
    if has_header(storage):
        pull(settings, corpus_embedder(storage), pools, answers, terminal.err.print)
        return
    check_vacant(storage)
    embedder = settings.search.embedder
    local = pull(settings, embedder, pools, answers, terminal.err.print)[embedder.model]
    write_header(storage, pinned(embedder, local))
