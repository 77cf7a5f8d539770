; A transform must pay for its size, and all of a function's transforms draw on one budget.
; RUN: %opt -passes=cobra-values %s | FileCheck %s --check-prefix=BOTH
; RUN: %opt -passes=cobra-values -cobra-threshold=budget=16 %s | FileCheck %s --check-prefix=ONE
; RUN: %opt -passes=cobra-values -cobra-threshold=min-gain=1e9 %s | FileCheck %s --check-prefix=NONE
; RUN: %opt -passes=cobra-values -cobra-threshold=min-gain=1e9 -cobra-eager %s | FileCheck %s --check-prefix=BOTH
; RUN: not %opt -cobra-threshold=gain=1 %s 2>&1 | FileCheck %s --check-prefix=NAME
; RUN: not %opt -cobra-threshold=budget=-1 %s 2>&1 | FileCheck %s --check-prefix=VALUE
; RUN: %opt -passes=cobra-values,cobra-unroll -print-after=cobra-unroll -time-passes %s 2>&1 \
; RUN:   | FileCheck %s --check-prefix=NAMED
; BOTH-COUNT-2: udiv i64 -1,
; ONE: udiv i64 -1,
; ONE-NOT: udiv i64 -1,
; NONE-NOT: udiv i64 -1,
; NAME: there is no threshold 'gain'; the names are min-gain,
; VALUE: budget takes a number from 0 to 1e9, not '-1'
; NAMED: IR Dump After cobra-unroll
; NAMED: %){{ +}}cobra-values
target datalayout = "e-m:e-i64:64-i128:128-n8:16:32:64"

define void @divides(ptr %out, i64 %a, i64 %b, i64 %n) !prof !{!"function_entry_count", i64 10} {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %q = udiv i64 %i, %a
  %r = urem i64 %q, %b
  store volatile i64 %r, ptr %out
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done, !prof !{!"branch_weights", i32 1000, i32 1}
done:
  ret void
}
