#!/usr/bin/env node
import { main } from '../lib/cli/program';

main(process.argv);
