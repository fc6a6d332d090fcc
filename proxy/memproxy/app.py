"""The one place where the proxy's objects are made, and given what they use."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import NamedTuple

from starlette.middleware.cors import CORSMiddleware
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from memcommon.paths import hotwords_db
from memproxy.http.browser import BrowserGuard
from memproxy.http.budget import Budget
from memproxy.http.errors import ProxyError
from memproxy.http.front import as_app, with_errors_worded, within_budget
from memproxy.http.guard import Guard
from memproxy.http.upstream import Upstream
from memproxy.memory.conversations import Conversations
from memproxy.memory.folder import Folder
from memproxy.memory.recent import RecentChats
from memproxy.memory.recorder import Recorder
from memproxy.memory.view import Memory
from memproxy.options import Settings
from memproxy.page.app import create_page
from memproxy.pipeline.ask import Listener, ModelCall
from memproxy.pipeline.chat import ChatPipeline
from memproxy.pipeline.command_desk import CommandDesk
from memproxy.pipeline.commands import Commands
from memproxy.pipeline.errands import Errands
from memproxy.pipeline.findings import Finder
from memproxy.pipeline.listeners import KeepConversation, record_transcript, run_after_reply_stages
from memproxy.pipeline.routes import Routes
from memproxy.pipeline.streams import Streams
from memproxy.pipeline.tools import ToolFilter
from memproxy.pipeline.waits import WaitExplainer
from memproxy.slot.cache import PromptCache
from memproxy.slot.drafts import Drafts
from memproxy.slot.forecast import Forecaster
from memproxy.slot.reader import ReadAhead
from memproxy.slot.scheduler import Scheduler
from memproxy.slot.server import Server
from memproxy.slot.slot import Slot
from memproxy.slot.snapshots import Snapshots
from memproxy.stages.runner import StageRunner
from memstore.copies import Copies
from memstore.copies.snapshots import FOLDER_NAME
from memstore.errors import StoreUnavailable
from memstore.recall.recaller import Recaller
from memstore.standing import Standing, StandingSize
from memstore.store import Store

log = logging.getLogger(__name__)

HEALTH_PATH = "/memproxy/health"
SHORTEST_REFRESH = 0.05


class Apps(NamedTuple):
    with_memory: ASGIApp
    direct: ASGIApp


class _ModelSide(NamedTuple):
    server: Server
    forecaster: Forecaster
    drafts: Drafts
    slot: Slot


@asynccontextmanager
async def running(settings: Settings, store: Store, copies: Copies) -> AsyncIterator[Apps]:
    """Make the proxy, do its background work while the block runs, and then stop it in order."""
    profile = settings.profile.name
    upstream = Upstream(settings.upstream_host, settings.upstream_port, settings.llama_api_key)
    guard = Guard(
        upstream,
        key=settings.key,
        llama_api_key=settings.llama_api_key,
        origins=settings.allow_origins,
        hosts=settings.allow_hosts,
    )
    _register_copies(settings, copies)
    folder = Folder(store.database.path.parent / FOLDER_NAME, copies, is_enabled=settings.snapshot_mb > 0)
    conversations = Conversations(folder, store, profile)
    memory = Memory(
        store,
        copies=copies,
        standing=Standing(store, StandingSize.for_profile(profile, settings.standing_tokens, settings.limit)),
        recaller=Recaller(store, settings.embedding_model),
        recall_chars=settings.recall_chars,
        conversations=conversations,
        recent=RecentChats(),
    )
    stages = StageRunner(settings.stages, profile)
    recorder = Recorder(settings.record_dir, profile, copies)
    server, forecaster, drafts, slot = _model_side(settings, upstream, folder, memory, conversations)

    listeners: list[Listener] = [
        KeepConversation(conversations, memory, slot),
        partial(run_after_reply_stages, stages, copies),
    ]
    if settings.record:
        listeners.append(partial(record_transcript, recorder))
    streams = Streams()
    commands = Commands(store, memory.recaller)
    pipeline = ChatPipeline(
        tools=ToolFilter(settings.drop_tools),
        errands=Errands(profile, slot=slot, server=server, memory=memory),
        commands=CommandDesk(commands, guard=guard, memory=memory, conversations=conversations, slot=slot),
        memory=memory,
        finder=Finder(memory, conversations, stages),
        slot=slot,
        model=ModelCall(
            settings.place,
            forecaster=forecaster,
            conversations=conversations,
            waits=WaitExplainer(server, conversations),
            streams=streams,
            listeners=listeners,
        ),
    )
    page = create_page(settings=settings, memory=memory, upstream=upstream, stages=stages, slot=slot, drafts=drafts)

    stages.scan()
    watcher = asyncio.create_task(_watch(settings.refresh, guard, memory, slot))
    try:
        async with slot.running():
            yield _apps(settings, guard, Routes(pipeline, streams, slot, upstream), page, upstream, slot)
    finally:
        watcher.cancel()
        recorder.close()
        folder.close()
        memory.recaller.close()
        await upstream.close()
        await stages.drain()


def _register_copies(settings: Settings, copies: Copies) -> None:
    try:
        copies.register("proposals", settings.proposals)
        if settings.stages.folder:
            copies.register("hot words", hotwords_db())
    except OSError as error:
        log.warning("WARNING: cannot note where a forget must look: %s", error)


def _model_side(
    settings: Settings, upstream: Upstream, folder: Folder, memory: Memory, conversations: Conversations
) -> _ModelSide:
    profile = settings.profile.name
    server = Server(upstream, keeps_think_block=settings.keep_think_block)
    scheduler = Scheduler(settings.proposer_pause)
    snapshots = Snapshots(
        folder, server, profile, max_bytes=settings.snapshot_mb << 20, max_days=settings.snapshot_days
    )
    cache = PromptCache(server, snapshots, reads_ahead=settings.read_ahead)
    forecaster = Forecaster(settings.place, server, memory, conversations)
    drafts = Drafts(conversations, scheduler)
    read_ahead = ReadAhead(
        scheduler=scheduler,
        cache=cache,
        snapshots=snapshots,
        forecaster=forecaster,
        drafts=drafts,
        memory=memory,
        conversations=conversations,
    )
    slot = Slot(
        scheduler=scheduler,
        server=server,
        cache=cache,
        snapshots=snapshots,
        drafts=drafts,
        conversations=conversations,
        read_ahead=read_ahead if settings.read_ahead else None,
    )
    memory.listeners += [snapshots.drop_missing, drafts.discard, slot.wake]
    drafts.listeners.append(slot.wake)
    return _ModelSide(server, forecaster, drafts, slot)


def _apps(settings: Settings, guard: Guard, routes: Routes, page: ASGIApp, upstream: Upstream, slot: Slot) -> Apps:
    budget = Budget()
    page = within_budget(page, budget)
    relay = BrowserGuard(as_app(routes.with_memory, budget, upstream), settings.page_origins)
    bare_relay = BrowserGuard(as_app(routes.without_memory, budget, upstream), settings.page_origins)

    async def with_memory(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["path"] == HEALTH_PATH:
            return await JSONResponse({"status": "ok", "idle": slot.is_idle})(scope, receive, send)
        guard.admit(scope)
        if not f"{scope['path']}/".startswith("/memory/"):
            return await relay(scope, receive, send)
        # A model that has never been up may be downloading for an hour, which is a good time to review.
        await guard.check_with_server(scope, when_unknown=True)
        return await page(scope, receive, send)

    async def direct(scope: Scope, receive: Receive, send: Send) -> None:
        guard.admit_directly(scope)
        await bare_relay(scope, receive, send)

    return Apps(*(_for_browsers(with_errors_worded(app), settings) for app in (with_memory, direct)))


def _for_browsers(app: ASGIApp, settings: Settings) -> ASGIApp:
    if not settings.allow_origins:
        return app
    return CORSMiddleware(app, settings.allow_origins, ["*"], ["*"], allow_credentials=True)


async def _watch(seconds: float, guard: Guard, memory: Memory, slot: Slot) -> None:
    """Look at the store and at the server while nobody chats."""
    last_problem = ""
    while True:
        if not guard.knows_server:
            with suppress(ProxyError):
                await guard.learn_verdict()
        try:
            state = await memory.current()
            slot.tick()
            if memory.can_recall(state):
                await asyncio.to_thread(memory.recaller.refresh)
            last_problem = ""
        except StoreUnavailable as error:
            if str(error) != last_problem:
                log.warning("WARNING: %s", error)
            last_problem = str(error)
        except Exception:
            log.exception("WARNING: the look at the store failed")
        await asyncio.sleep(max(seconds, SHORTEST_REFRESH))
