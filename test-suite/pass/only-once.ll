; A module that meets the plugin again, as under LTO, is left as it is.
; RUN: %opt -passes=cobra-early,cobra-lower-probes -cobra-linked-runtime %s -o %t.once
; RUN: %opt -passes=cobra-early,cobra-lower-probes,cobra-early,cobra-lower-probes -cobra-linked-runtime %s \
; RUN:   -o %t.twice
; RUN: diff %t.once %t.twice
; RUN: FileCheck %s < %t.twice

; CHECK-LABEL: define void @empty
; CHECK: store volatile
; CHECK-NEXT: ret void
define void @empty() {
  ret void
}
