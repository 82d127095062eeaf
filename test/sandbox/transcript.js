/** A Codex transcript in the shape of the real ones. */
export function transcript({ id, prompt = 'Hello', time = '2026-01-02T03:04:05.000Z', contextBytes = 100 }) {
  const records = [
    ['session_meta', { id, timestamp: time, cwd: '/workspace', base_instructions: { text: 'Be "useful".' } }],
    ['response_item', { type: 'message', role: 'user', content: [{ text: 'c'.repeat(contextBytes) }] }],
    ['event_msg', { type: 'item_completed', item: { type: 'UserMessage', content: [{ type: 'text', text: prompt }] } }],
  ];
  return records
    .map(([type, payload], ordinal) => `${JSON.stringify({ timestamp: time, ordinal, type, payload })}\n`)
    .join('');
}
