#!/usr/bin/env node
import { launch } from '../dist/cli.js';

launch(process.argv.slice(2));
