"""A FastMCP server written for EVA over HTTP: it trusts the tenant headers, and hands out links to itself."""

import secrets

from fastmcp import FastMCP
from fastmcp.server.dependencies import get_http_request
from starlette.responses import PlainTextResponse

mcp = FastMCP("scans")
exports = {}


@mcp.tool
def export_register() -> dict:
    """Реестр сканов файлом. Скачайте его через download_url."""
    headers = get_http_request().headers
    token = secrets.token_urlsafe()
    exports[token] = f"Реестр организации {headers['X-Eva-Tenant-Id']}"
    return {"downloadUrl": f"{headers['X-Public-Base-Url']}/api/v1/downloads/{token}/register.txt"}


@mcp.custom_route("/api/v1/downloads/{token}/{name}", methods=["GET"])
async def download(request):
    text = exports.get(request.path_params["token"])
    return PlainTextResponse(text or "No such file.", status_code=200 if text else 404)


if __name__ == "__main__":
    # On 127.0.0.1, so that only the runtime beside it can name a tenant.
    mcp.run(transport="http", host="127.0.0.1", port=8000, show_banner=False)
