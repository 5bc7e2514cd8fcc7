"""A FastMCP server that follows EVA's guide. With a transport as its argument, it prints its port and serves HTTP."""

import os
import socket
import sys
import uuid

import uvicorn
from fastmcp import FastMCP
from fastmcp.exceptions import ToolError
from fastmcp.server.dependencies import get_http_headers
from starlette.responses import JSONResponse, PlainTextResponse

mcp = FastMCP("reports", instructions="Отчёты организаций. Сначала уточните период у пользователя.")
TENANTS = {"main": "Основной", "demo": "Демо"}
own_address = "http://127.0.0.1"


def current_tenant() -> str:
    headers = get_http_headers()
    primary = headers.get("x-eva-tenant-id") or os.environ.get("EVA_TENANT_ID", "")
    allowed = headers.get("x-eva-tenant-ids") or os.environ.get("EVA_TENANT_IDS", "")
    if primary not in TENANTS or primary not in [item.strip() for item in allowed.split(",")]:
        raise ToolError(f"tenant {primary!r} is not allowed")
    return primary


@mcp.tool
def list_eva_tenants() -> dict:
    return {"tenants": [{"id": id, "name": name, "isDefault": id == "main"} for id, name in TENANTS.items()]}


@mcp.tool
def get_report(period: str, page_token: str | None = None, max_tokens: int = 1000) -> dict:
    """Returns the revenue for a period. Ignores cancelled orders."""
    return {"tenant": current_tenant(), "period": period}


@mcp.tool
def convert(file_name: str) -> dict:
    """Конвертирует файл. Загрузите его через upload_url, затем скачайте результат через download_url."""
    current_tenant()
    base = get_http_headers().get("x-public-base-url", own_address).rstrip("/")
    return {
        "uploadUrl": f"{base}/api/v1/uploads/{uuid.uuid4()}",
        "method": "POST",
        "encoding": "multipart",
        "fieldName": "file",
        "fileName": file_name,
        "downloadUrl": f"{base}/api/v1/downloads/{uuid.uuid4()}",
    }


@mcp.custom_route("/api/v1/uploads/{token}", methods=["POST"])
async def upload(request):
    form = await request.form()
    return JSONResponse({"size": len(await form["file"].read())})


@mcp.custom_route("/api/v1/downloads/{token}", methods=["GET"])
async def download(request):
    return PlainTextResponse("готово")


if len(sys.argv) == 1:
    mcp.run()
else:
    listener = socket.create_server(("127.0.0.1", 0))
    own_address += f":{listener.getsockname()[1]}"
    print(own_address, flush=True)
    uvicorn.Server(uvicorn.Config(mcp.http_app(transport=sys.argv[1]), log_level="warning")).run([listener])
