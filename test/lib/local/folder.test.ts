import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { OutputFolder } from '../../../lib/local/output/folder';

const root = mkdtempSync(join(tmpdir(), 'tailrace-test-'));
afterAll(() => rmSync(root, { recursive: true }));

test("any S3 key stays inside the folder, and the next run removes it but not the user's files", async () => {
  const out = join(root, 'out');
  const folder = await OutputFolder.open(out);
  for (const key of ['Lake/../../up.gz', 'Lake//a\nb.gz', `Lake/${'😀'.repeat(200)}/c.gz`]) {
    expect(readFileSync(await folder.write(key, Buffer.from(key)), 'utf8')).toBe(key);
  }
  expect(readdirSync(root)).toEqual(['out']);
  writeFileSync(join(out, 'Lake/mine.txt'), 'mine');
  await expect(folder.write('Lake/mine.txt', Buffer.from('ours'))).rejects.toThrow('already exists');

  await (await OutputFolder.open(out)).removeLastRun();
  expect(readdirSync(out, { recursive: true }).sort()).toEqual(['.tailrace-files', 'Lake', 'Lake/mine.txt']);
});
