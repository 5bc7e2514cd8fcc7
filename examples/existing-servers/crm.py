"""A FastMCP server written for EVA over stdio. It knows nothing of evamcp."""

import os
from pathlib import Path

from fastmcp import Context, FastMCP

CLIENTS = {"main": ["ООО «Ромашка»", "АО «Вектор»"], "branch": ["ООО «Север»"]}

mcp = FastMCP("crm")


@mcp.tool
def list_eva_tenants() -> dict:
    """The server's own catalog. evamcp hides it, and serves one made of the McpTenants."""
    return {"tenants": [{"id": "main", "name": "Основной", "isDefault": True}]}


@mcp.tool
def list_clients() -> dict:
    """Клиенты всех доступных организаций."""
    if not os.environ.get("CRM_TOKEN"):
        raise RuntimeError("CRM_TOKEN is not set")
    allowed = os.environ["EVA_TENANT_IDS"].split(",")
    return {"tenant": os.environ["EVA_TENANT_ID"], "clients": {t: CLIENTS.get(t, []) for t in allowed}}


@mcp.tool
async def add_client(name: str, ctx: Context) -> str:
    """Добавляет клиента, если пользователь подтвердит."""
    answer = await ctx.elicit(f"Добавить клиента {name}?", response_type=None)
    if answer.action != "accept":
        return "Отменено."
    CLIENTS.setdefault(os.environ["EVA_TENANT_ID"], []).append(name)
    return "Добавлен."


@mcp.tool
def sort_clients(file_path: str) -> str:
    """Сортирует список клиентов из текстового файла."""
    lines = Path(file_path).read_text(encoding="utf-8-sig").splitlines()
    Path("sorted.txt").write_text("\n".join(sorted(lines)), encoding="utf-8")
    return "Список записан в sorted.txt."


if __name__ == "__main__":
    mcp.run(show_banner=False)
