import asyncio
import json
import threading

from aiohttp import web

DROP = object()
MODEL_KEY = "sk-scripted-0123456789"


class ScriptedModel:
    """An OpenAI-compatible server that follows a script. It shows what we send and do, never a model's quality.

    A script is a list: text is sent as a chunk, bytes as they are, a float is a pause, a `threading.Event` is
    waited for, and DROP cuts the connection.
    """

    def __init__(self):
        self.reset()
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self.url = asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()

    def reset(self):
        self.script = ["Scripted ", "reply ", "[1]"]  # or a function of the request's body
        self.whole = "scripted whole reply"
        self.status = self.whole_status = 200
        self.streamed, self.completed = [], []
        self.open_streams = 0

    def close(self):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)

    @property
    def last_messages(self):
        return [(message["role"], message["content"]) for message in self.streamed[-1]["messages"]]

    async def _start(self):
        app = web.Application()
        app.router.add_post("/v1/chat/completions", self._answer)
        app.router.add_post("/openai/deployments/{name}/chat/completions", self._answer)
        self._runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=0.1, access_log=None)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=2048).start()
        return f"http://127.0.0.1:{self._runner.addresses[0][1]}/v1"

    async def _answer(self, request):
        body = await request.json()
        (self.streamed if body.get("stream") else self.completed).append(body)
        self.authorization = request.headers.get("Authorization")
        self.request = request
        status = self.status if body.get("stream") else self.whole_status
        if (status := status(body) if callable(status) else status) != 200:
            return web.json_response({"error": {"message": f"Incorrect key: {self.authorization}"}}, status=status)
        if not body.get("stream"):
            message = {"role": "assistant", "content": self.whole}
            return web.json_response({"choices": [{"index": 0, "message": message, "finish_reason": "stop"}]})
        self.open_streams += 1
        try:
            return await self._play(request, self.script(body) if callable(self.script) else self.script)
        finally:
            self.open_streams -= 1

    async def _play(self, request, script):
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        for step in script:
            if step is DROP:
                request.transport.close()
                return response
            if isinstance(step, threading.Event):
                while not step.is_set():  # noqa: ASYNC110
                    await asyncio.sleep(0.02)
            elif isinstance(step, float):
                await asyncio.sleep(step)
            else:
                await response.write(chunk(choices=[{"delta": {"content": step}}]) if isinstance(step, str) else step)
        await response.write(chunk(choices=[{"delta": {}, "finish_reason": None}]) + b"data: [DONE]\n\n")
        return response


def chunk(**fields):
    return f"data: {json.dumps(fields)}\n\n".encode()
