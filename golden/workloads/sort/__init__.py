"""Sorting: McSort, and QuickSort to compare it with."""
