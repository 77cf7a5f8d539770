; A single operation gets a guard only if the guard will be predicted.
; RUN: %opt -passes='cobra-values,function(instcombine,simplifycfg<sink-common-insts>)' %s | FileCheck %s

; CHECK-LABEL: define i64 @dominant
; CHECK: icmp eq i64 %{{.*}}, -10
; CHECK: sdiv i64 %x, -10
; CHECK: sdiv i64 %x, %
define i64 @dominant(i64 %x, i64 %divisor) !prof !0 {
  %y = sdiv i64 %x, %divisor, !cobra.note !{!{i64 -10, double 0.9375}}
  ret i64 %y
}

; CHECK-LABEL: define i64 @one_a_phase
; CHECK: urem i64 %x, 10
; CHECK: urem i64 %x, 7
define i64 @one_a_phase(i64 %x, i64 %divisor) !prof !0 {
  %y = urem i64 %x, %divisor, !cobra.note !{!{i64 10, double 0.5, double 0.0}, !{i64 7, double 0.0, double 0.5}}
  ret i64 %y
}

; CHECK-LABEL: define i64 @mixed
; CHECK-NOT: icmp
define i64 @mixed(i64 %x, i64 %divisor) !prof !0 {
  %y = urem i64 %x, %divisor, !cobra.note !{!{i64 10, double 0.5}, !{i64 7, double 0.5}}
  ret i64 %y
}

; CHECK-LABEL: define i32 @traps_or_does_not_fit
; CHECK-NOT: icmp
define i32 @traps_or_does_not_fit(i32 %x, i32 %divisor) !prof !0 {
  %a = sdiv i32 %x, %divisor, !cobra.note !{!{i64 0, double 1.0}}
  %b = sdiv i32 %a, %divisor, !cobra.note !{!{i64 -1, double 1.0}}
  %c = sdiv i32 %b, %divisor, !cobra.note !{!{i64 4294967306, double 1.0}}
  ret i32 %c
}

; CHECK-LABEL: define i64 @cold
; CHECK-NOT: icmp
define i64 @cold(i64 %x, i64 %divisor) !prof !{!"function_entry_count", i64 0} {
  %y = udiv i64 %x, %divisor, !cobra.note !{!{i64 10, double 1.0}}
  ret i64 %y
}

; CHECK-LABEL: define void @size
; CHECK: @llvm.memcpy{{.*}} i64 24,
; CHECK: @llvm.memcpy{{.*}} i64 %
define void @size(ptr %to, ptr %from, i64 %size) !prof !0 {
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 %size, i1 false), !cobra.note !{!{i64 24, double 0.75}}
  ret void
}

!0 = !{!"function_entry_count", i64 1000}

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
