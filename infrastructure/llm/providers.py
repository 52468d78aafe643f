from domain.models.providers import Parameter, Provider

API_KEY = Parameter("apiKey", "secret", "The API key, if the server wants one", secret=True)
_MODEL = Parameter("model", "text", "The model's name", required=True)
_COMMON = (
    Parameter("silenceSeconds", "number", "How long the model may send nothing", default=60, least=0.1, most=300),
    Parameter("retries", "integer", "Further attempts before the first token", default=2, most=5),
    Parameter("beginsInReasoning", "boolean", "Replies begin inside <think>, without that tag", default=False),
    Parameter("inputPrice", "money", "The price of a million prompt tokens"),
    Parameter("outputPrice", "money", "The price of a million completion tokens"),
)
_EXTRA_BODY = Parameter("extraBody", "object", "More fields for each request, such as temperature")


def base_url(default: str | None) -> Parameter:
    return Parameter("baseUrl", "url", "The API's address", required=True, default=default)


def _compatible(name: str, label: str, url: str | None) -> Provider:
    return Provider(name, label, (base_url(url), _MODEL, API_KEY, _EXTRA_BODY, *_COMMON))


CHAT_PROVIDERS = (
    _compatible("openai-compatible", "Any OpenAI-compatible server", None),
    _compatible("openai", "OpenAI", "https://api.openai.com/v1"),
    _compatible("deepseek", "DeepSeek", "https://api.deepseek.com/v1"),
    _compatible("qwen", "Qwen (DashScope)", "https://dashscope.aliyuncs.com/compatible-mode/v1"),
    _compatible("ollama", "Ollama", "http://localhost:11434/v1"),
    _compatible("vllm", "vLLM", "http://localhost:8000/v1"),
    Provider(
        "azure",
        "Azure OpenAI",
        (
            Parameter("baseUrl", "url", "The resource's endpoint, https://NAME.openai.azure.com", required=True),
            Parameter("model", "text", "The deployment's name", required=True),
            Parameter("apiVersion", "text", "The API's version", default="2024-10-21"),
            API_KEY,
            _EXTRA_BODY,
            *_COMMON,
        ),
    ),
    Provider(
        "langchain",
        "Any installed langchain-core chat model",
        (
            Parameter("class", "text", "Such as langchain_anthropic:ChatAnthropic", required=True),
            Parameter("model", "text", "The name under which its usage is recorded", required=True),
            Parameter("arguments", "object", "For its constructor: model, key, reply limit", secret=True),
            *_COMMON,
        ),
        operator_only=True,
    ),
)
