// The key of a profile whose tests pytest collects.
import * as z from 'zod';
import { word, words } from './fields.js';

export const pytestKeys = z
  .strictObject({
    categories: word.describe(
      'The file of tiers, relative to the payload. The default is test_categories.yaml.',
    ),
    testPerCase: words.describe(
      'Files and folders, relative to the payload, whose cases are so slow that each becomes a test of its own.',
    ),
  })
  .partial();
