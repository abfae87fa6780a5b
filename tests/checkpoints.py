"""Tiny checkpoints with random weights, of the architectures that Pecia's models have.

Head sizes, patch sizes and special tokens are the real models', so that vLLM picks the same kernels and makes the same
prompts. Every other token is one byte. The chat templates are written for these tests.
"""

import json
from pathlib import Path

QWEN_END, QWEN_IMAGE = "<|im_end|>", "<|image_pad|>"
DEEPSEEK_START, DEEPSEEK_END, DEEPSEEK_IMAGE = "<｜begin▁of▁sentence｜>", "<｜end▁of▁sentence｜>", "<image>"

_VOCABULARY = 320
_QWEN_TOKENS = ("<|im_start|>", QWEN_END, "<|vision_start|>", "<|vision_end|>", QWEN_IMAGE, "<|video_pad|>")
_DEEPSEEK_MARKERS = ("<|grounding|>", "<|ref|>", "<|/ref|>", "<|det|>", "<|/det|>")
# Like Qwen's own, it opens a thought unless it is told not to think.
_QWEN_TEMPLATE = (
    "{% for message in messages %}<|im_start|>{{ message.role + '\n' }}"
    "{% if message.content is string %}{{ message.content }}{% else %}{% for part in message.content %}"
    "{{ part.text if part.type == 'text' else '<|vision_start|><|image_pad|><|vision_end|>' }}"
    "{% endfor %}{% endif %}{{ '<|im_end|>\n' }}{% endfor %}"
    "{% if add_generation_prompt %}{{ '<|im_start|>assistant\n<think>' }}"
    "{% if enable_thinking is false %}</think>{% endif %}{% endif %}"
)
_TEXT_MODEL = {
    "vocab_size": _VOCABULARY,
    "hidden_size": 256,
    "intermediate_size": 256,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
}


def write_qwen3(folder: Path) -> Path:
    from transformers import Qwen3Config, Qwen3ForCausalLM

    tokenizer = _byte_tokenizer(_QWEN_TOKENS, eos_token=QWEN_END, chat_template=_QWEN_TEMPLATE)
    tokenizer.save_pretrained(folder)
    config = Qwen3Config(
        **_TEXT_MODEL,
        num_key_value_heads=1,
        head_dim=128,
        tie_word_embeddings=True,
        eos_token_id=tokenizer.eos_token_id,
    )
    _write_weights(Qwen3ForCausalLM, config, folder)
    return folder


def write_qwen3_5(folder: Path) -> Path:
    from transformers import Qwen3_5Config, Qwen3_5ForConditionalGeneration

    tokenizer = _byte_tokenizer(_QWEN_TOKENS, eos_token=QWEN_END, chat_template=_QWEN_TEMPLATE)
    tokenizer.save_pretrained(folder)
    patches = {"patch_size": 16, "temporal_patch_size": 2}
    pictures = patches | {
        "processor_class": "Qwen3VLProcessor",
        "merge_size": 2,
        "size": {"shortest_edge": 256**2, "longest_edge": 4096**2},  # Areas, despite their names.
        "image_mean": [0.5] * 3,
        "image_std": [0.5] * 3,
    }
    _write_json(folder / "preprocessor_config.json", pictures | {"image_processor_type": "Qwen2VLImageProcessorFast"})
    _write_json(folder / "video_preprocessor_config.json", pictures | {"video_processor_type": "Qwen3VLVideoProcessor"})
    text = _TEXT_MODEL | {
        "layer_types": ["linear_attention", "full_attention"],
        "num_key_value_heads": 1,
        "linear_num_key_heads": 2,
        "linear_num_value_heads": 2,
        "mamba_ssm_dtype": "float32",
        "rope_parameters": {"rope_type": "default", "mrope_section": [11, 11, 10], "mrope_interleaved": True},
        "eos_token_id": tokenizer.eos_token_id,
    }
    vision = patches | {"depth": 1, "hidden_size": 64, "intermediate_size": 64, "num_heads": 1, "out_hidden_size": 256}
    token = tokenizer.convert_tokens_to_ids
    config = Qwen3_5Config(
        text_config=text,
        vision_config=vision | {"deepstack_visual_indexes": []},
        image_token_id=token(QWEN_IMAGE),
        video_token_id=token("<|video_pad|>"),
        vision_start_token_id=token("<|vision_start|>"),
        vision_end_token_id=token("<|vision_end|>"),
    )
    _write_weights(Qwen3_5ForConditionalGeneration, config, folder)
    return folder


def write_deepseek_ocr_2(folder: Path) -> Path:
    """It has no weights, so load it with `load_format="dummy"`: vLLM fixes its encoder at 450M parameters.

    Like the real one, it has no chat template, and names code of its own for its configuration.
    """
    tokens = (DEEPSEEK_START, DEEPSEEK_END, "<｜▁pad▁｜>", DEEPSEEK_IMAGE, *_DEEPSEEK_MARKERS)
    tokenizer = _byte_tokenizer(tokens, bos_token=DEEPSEEK_START, eos_token=DEEPSEEK_END, pad_token=tokens[2])
    tokenizer.save_pretrained(folder)
    settings = folder / "tokenizer_config.json"
    _write_json(settings, json.loads(settings.read_text()) | {"tokenizer_class": "LlamaTokenizerFast"})
    text = _TEXT_MODEL | {
        "architectures": ["DeepseekV2ForCausalLM"],
        "num_key_value_heads": 2,
        "max_position_embeddings": 8192,
        "bos_token_id": tokenizer.bos_token_id,
        "eos_token_id": tokenizer.eos_token_id,
        "first_k_dense_replace": 1,
        "moe_intermediate_size": 128,
        "n_routed_experts": 8,
        "n_shared_experts": 2,
        "num_experts_per_tok": 2,
        "n_group": 1,
        "topk_group": 1,
        "topk_method": "greedy",
        "use_mla": False,
        "kv_lora_rank": None,
        "q_lora_rank": None,
        "qk_nope_head_dim": 0,
        "qk_rope_head_dim": 0,
        "v_head_dim": 0,
        "torch_dtype": "bfloat16",
    }
    config = text | {
        "architectures": ["DeepseekOCR2ForCausalLM"],
        "model_type": "deepseek_vl_v2",
        "auto_map": {"AutoConfig": "makers_code.Config", "AutoModel": "makers_code.Model"},
        "tile_tag": "2D",
        "language_config": text,
        "vision_config": {"image_size": 1024},
        "projector_config": {"projector_type": "linear", "input_dim": 896, "n_embed": text["hidden_size"]},
    }
    _write_json(folder / "config.json", config)
    (folder / "makers_code.py").write_text("raise RuntimeError('the code in the checkpoint was run')\n")
    return folder


def byte_token(letter: str) -> int:
    return _byte_tokenizer(()).convert_tokens_to_ids(letter)


def _byte_tokenizer(special_tokens, **roles):
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers
    from transformers import PreTrainedTokenizerFast

    tokens = sorted(pre_tokenizers.ByteLevel.alphabet())
    tokens += [f"[{n}]" for n in range(len(tokens) + len(special_tokens), _VOCABULARY)]
    tokenizer = Tokenizer(models.BPE({token: n for n, token in enumerate(tokens)}, []))
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    tokenizer.add_special_tokens(list(special_tokens))
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, **roles)


def _write_weights(architecture, config, folder):
    import torch

    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        architecture(config).to(torch.bfloat16).save_pretrained(folder)


def _write_json(path, content):
    path.write_text(json.dumps(content))
