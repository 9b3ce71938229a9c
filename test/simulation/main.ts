import { checkPromises } from './promises';
import { runScenario } from './scenario';

/** `main COUNT [FIRST_SEED]` stops at the first seed that breaks a promise. */
async function main(count = 1000, firstSeed = 1) {
  const totals = { records: 0 };
  for (let seed = firstSeed; seed < firstSeed + count; seed++) {
    const run = await runScenario(seed);
    try {
      checkPromises(run);
    } catch (error) {
      console.error(`Seed ${seed} failed. Repeat it with: npm run simulate -- 1 ${seed}\n`, error);
      process.exit(1);
    }
    totals.records += run.sent.length;
    for (const [fault, times] of Object.entries(run.struck)) totals[fault] = (totals[fault] ?? 0) + times;
  }
  console.log(`${count} seeds kept every promise: ${JSON.stringify(totals)}`);
}

main(...process.argv.slice(2).map(Number));
