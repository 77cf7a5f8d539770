; A load shares its point with what may fuse with it, and with nothing else.
; RUN: %opt -passes=cobra-early %s | FileCheck %s

; CHECK: call void @cobra.count({{.*}} !dbg ![[IN_BLOCK:[0-9]+]]
; CHECK: %key = load {{.*}} !dbg ![[AT_KEY:[0-9]+]]
; CHECK: %divisor = load {{.*}} !dbg ![[AT_DIVISOR:[0-9]+]]
; CHECK: udiv {{.*}} !dbg ![[IN_BLOCK]]
; CHECK: icmp {{.*}} !dbg ![[AT_KEY]]
; CHECK: br i1 {{.*}} !dbg ![[AT_KEY]]
; CHECK: ![[IN_BLOCK]] = !DILocation
; CHECK: discriminator: [[#BLOCK:]])
; CHECK: ![[AT_KEY]] = !DILocation
; CHECK: discriminator: [[#BLOCK + 6]])
; CHECK: ![[AT_DIVISOR]] = !DILocation
; CHECK: discriminator: [[#BLOCK + 8]])
define i32 @probe(ptr %slot, ptr %scale) !dbg !3 {
  %key = load i32, ptr %slot, !dbg !5
  %divisor = load i32, ptr %scale, !dbg !5
  %quotient = udiv i32 1000, %divisor, !dbg !5
  %is_free = icmp eq i32 %key, 0, !dbg !5
  br i1 %is_free, label %free, label %taken, !dbg !5
free:
  ret i32 0
taken:
  ret i32 %quotient
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "probe.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "probe", file: !1, line: 1, type: !4, unit: !0, spFlags: DISPFlagDefinition)
!4 = !DISubroutineType(types: !{})
!5 = !DILocation(line: 2, scope: !3)
