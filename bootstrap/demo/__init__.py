"""An imaginary tea shop's knowledge, so that a first start has something to answer from."""

from pathlib import Path

from bootstrap.container import Container
from bootstrap.settings import Settings
from domain.access.actor import Actor
from domain.access.tenant import Tenant
from domain.knowledge.jobs import ReadDocument
from domain.knowledge.knowledge_base import Audience, KnowledgeBase, KnowledgeType

TENANT = "demo"
FIRST_QUESTION = {
    "sessionId": "first",
    "currentMessage": "退货的运费由谁承担？",
    "channelType": "web",
    "metadata": {"tenantId": TENANT},
}

_BASES = (
    ("faq", "常见问题 / FAQ", KnowledgeType.FAQ, Audience.PUBLIC),
    ("policy", "店铺政策 / Policies", KnowledgeType.POLICY, Audience.PUBLIC),
    ("staff", "内部手册 / Staff handbook", KnowledgeType.POLICY, Audience.STAFF),
)


async def add_once(settings: Settings) -> None:
    container = Container(settings=settings)
    try:
        # Read now, so that the printed example is answered at once. The queued jobs find nothing left to do.
        for job in await _upload(container):
            await container.reading().read(job)
    finally:
        await container.database().close()


async def _upload(container: Container) -> list[ReadDocument]:
    actor, uploads, jobs = Actor.system(TENANT), container.uploads(), []
    async with container.store().transaction(actor) as tx:
        await tx.lock("demo")
        if await tx.tenants.exists(TENANT):
            return []
        await tx.tenants.add(Tenant(TENANT, "示例茶铺 / Demo Tea Shop", container.clock().now()))
        for folder, name, type, audience in _BASES:
            base = uploads.bases.draft(actor, name=name, type=type, audience=audience)
            await tx.entries(KnowledgeBase).add(base)
            for file in sorted(Path(__file__).with_name(folder).iterdir()):
                document = await uploads.add_in(tx, actor, base, file.name, file.read_bytes())
                jobs.append(ReadDocument(TENANT, document.id, document.run))
    return jobs
