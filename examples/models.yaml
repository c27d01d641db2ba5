# Eight models and a judge, after the SWE-PRBench paper's. Two of the paper's are no longer served, so
# deepseek_v4_pro and gpt_oss_120b stand where it had DeepSeek V3 and Llama 3.3 70B. A name that ends
# in `-latest` may also have moved on to a newer model.
#
#   reviewbox run --dataset swe-prbench --split eval_100 --models examples/models.yaml --model all --dry-run
#
# Prices and limits come from the table that is built into reviewbox. To set your own, add to a model:
#
#   cost_input_per_mtok: 2.50
#   cost_output_per_mtok: 10

defaults:
  judge_model: gpt_5_2

# A known provider needs no entry: its address is built in, and its key is in <PROVIDER>_API_KEY.
# To stay under your account's limits, or to use another address or key:
#
# providers:
#   groq:
#     requests_per_minute: 30
#     concurrency: 4
#     base_url: https://api.groq.com/openai/v1
#     api_key_env: MY_GROQ_KEY

judge:
  gpt_5_2: {provider: openai, model: gpt-5.2}

models:
  claude_haiku_45: {provider: anthropic, model: claude-haiku-4-5-20251001}
  claude_sonnet_46: {provider: anthropic, model: claude-sonnet-4-6}
  deepseek_v4_pro: {provider: deepseek, model: deepseek-v4-pro}
  gpt_4o: {provider: openai, model: gpt-4o}
  gpt_4o_mini: {provider: openai, model: gpt-4o-mini}
  gpt_oss_120b: {provider: groq, model: openai/gpt-oss-120b}
  mistral_large_3: {provider: mistral, model: mistral-large-latest}
  mistral_small: {provider: mistral, model: mistral-small-latest}
