import { StreamReader } from 'tailrace/runtime';

export async function handler(): Promise<void> {
  for await (const { records } of new StreamReader(JSON.parse(process.env.OPTIONS ?? ''))) {
    for (const { data } of records) take(data);
  }
}
